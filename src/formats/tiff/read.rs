//! Reads a TIFF's tags, and makes RGB of its channels.

use tiff::decoder::Decoder;
use tiff::decoder::ifd::Value;
use tiff::tags::{CompressionMethod, ExtraSamples, PhotometricInterpretation as Photometric, SampleFormat, Tag};

use super::bands::Chunks;
use super::errors::failed;
use super::patched::Tiff;
use super::samples::Stored;
use crate::color::{BRADFORD, ColorSpace, ColorState, ColorTag, Primaries, adapt};
use crate::formats::codec::CONVERT;
use crate::formats::jpeg::rgb_of_ycbcr;
use crate::formats::options::ReadOptions;
use crate::formats::source::Source;
use crate::formats::{icc, metadata};
use crate::image::{Header, upright};
use crate::pixels::{Pixels, Sample, Size};
use crate::{Error, Result};

/// Pixar's tag, which marks a texture whose further pages are its mip levels.
const TEXTURE_FORMAT: Tag = Tag::Unknown(33302);
/// Pages are counted no further than this, so that a ring of them ends.
const MAX_PAGES: usize = 1 << 16;

pub fn size(source: &Source) -> Result<Size> {
    let (width, height) = Decoder::new(source.stream()).and_then(|mut tiff| tiff.dimensions()).map_err(failed)?;
    Ok(Size::new(width as usize, height as usize))
}

pub fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let tiff = &mut Decoder::new(source.stream()).map_err(failed)?;
    let format = number(tiff, Tag::SampleFormat).map_or(SampleFormat::Uint, SampleFormat::from_u16_exhaustive);
    let stored = Stored::new(format, number(tiff, Tag::BitsPerSample).unwrap_or(1).into())?;
    let photometric = number(tiff, Tag::PhotometricInterpretation).and_then(Photometric::from_u16);
    let mut channels = colour_channels(tiff, photometric, stored)?;
    let alpha = alpha_channel(tiff, &channels)?;
    channels.extend(alpha.map(|(channel, _)| channel));
    let pixels = Chunks::new(source, tiff, stored, options.max_pixels)?.decode(&channels)?;

    let space = if stored.is_float() { ColorSpace::LINEAR_REC709 } else { ColorSpace::SRGB };
    let straight = alpha.is_none_or(|(_, kind)| kind != ExtraSamples::AssociatedAlpha);
    let mut header = Header::new(pixels.size(), ColorState { straight, ..ColorState::premultiplied(space) });
    read_tags(tiff, &mut header);
    let profile = tiff.get_tag_u8_vec(Tag::IccProfile).ok();
    let pixels = match photometric {
        Some(Photometric::CMYK) => icc::from_inks(profile.as_deref(), &pixels, &mut header, options)?,
        Some(Photometric::CIELab | Photometric::IccLab) => {
            header.offer_tag("Lab", ColorTag::of(ColorSpace::LINEAR_REC709));
            from_lab(&pixels, photometric == Some(Photometric::CIELab))?
        }
        Some(Photometric::RGBPalette) => from_palette(&pixels, &tiff.get_tag_u16_vec(Tag::ColorMap).map_err(failed)?)?,
        Some(Photometric::WhiteIsZero) => pixels.mapped(pixels.layout().sample, |_, value| 1.0 - value)?,
        Some(Photometric::YCbCr) => pixels.recoloured(3, |stored, rgb| {
            let rgb = rgb.as_chunks_mut().0.iter_mut();
            rgb.zip(stored.as_chunks().0).for_each(|(rgb, &stored)| *rgb = rgb_of_ycbcr(stored));
        })?,
        _ => pixels,
    };
    let pixels = icc::apply(
        profile.filter(|_| photometric != Some(Photometric::CMYK)).as_deref(),
        pixels,
        &mut header,
        options,
    )?;
    let orientation = number(tiff, Tag::Orientation).map(Into::into);
    Ok((upright(pixels, &mut header, orientation)?, header))
}

/// The first value of a tag.
fn number(tiff: &mut Tiff, tag: Tag) -> Option<u16> {
    tiff.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

/// The channels that hold colour. Grey stands three times.
fn colour_channels(tiff: &mut Tiff, photometric: Option<Photometric>, stored: Stored) -> Result<Vec<usize>> {
    let is_jpeg = number(tiff, Tag::Compression) == Some(CompressionMethod::ModernJPEG.to_u16());
    let is_subsampled = tiff.get_tag_u16_vec(Tag::ChromaSubsampling).ok() != Some(vec![1, 1]);
    let is_unsigned = matches!(stored.sample(), Sample::U8 | Sample::U16);
    match photometric {
        Some(Photometric::BlackIsZero | Photometric::WhiteIsZero) => Ok(vec![0; 3]),
        Some(Photometric::RGBPalette) if is_unsigned => Ok(vec![0; 3]),
        Some(Photometric::RGB) => Ok(vec![0, 1, 2]),
        Some(Photometric::CIELab | Photometric::IccLab) if is_unsigned => Ok(vec![0, 1, 2]),
        Some(Photometric::YCbCr) if is_jpeg || !is_subsampled => Ok(vec![0, 1, 2]),
        Some(Photometric::CMYK) => Ok(vec![0, 1, 2, 3]),
        Some(other) => Err(Error::new(format!("this kind of {other:?} TIFF is not supported")).hint(CONVERT)),
        None => Err(Error::new("it does not say what its channels are")),
    }
}

/// The first further channel that is marked as alpha. Unmarked ones are Photoshop's masks and spot colours.
fn alpha_channel(tiff: &mut Tiff, colour: &[usize]) -> Result<Option<(usize, ExtraSamples)>> {
    let (count, first_extra) =
        (usize::from(number(tiff, Tag::SamplesPerPixel).unwrap_or(1)), colour[colour.len() - 1] + 1);
    if count < first_extra {
        return Err(Error::new("it has too few channels for its colours"));
    }
    let Ok(kinds) = tiff.get_tag_u16_vec(Tag::ExtraSamples) else {
        // Old writers leave the tag out.
        return Ok((count == first_extra + 1).then_some((first_extra, ExtraSamples::UnassociatedAlpha)));
    };
    let extras = (count.saturating_sub(kinds.len())..count).zip(kinds).filter(|(channel, _)| *channel >= first_extra);
    let mut marked = extras.filter_map(|(channel, kind)| Some((channel, ExtraSamples::from_u16(kind)?)));
    Ok(marked.find(|(_, kind)| *kind != ExtraSamples::Unspecified))
}

fn read_tags(tiff: &mut Tiff, header: &mut Header) {
    let [across, down] = [Tag::XResolution, Tag::YResolution].map(|tag| match tiff.find_tag(tag) {
        Ok(Some(Value::Rational(pixels, length))) => f64::from(pixels) / f64::from(length),
        _ => f64::NAN,
    });
    header.pixel_aspect = Some((down / across) as f32).filter(|aspect| aspect.is_normal()).unwrap_or(1.0);
    let dpi = metadata::dpi_of(across, number(tiff, Tag::ResolutionUnit).map(Into::into));
    let [artist, copyright, description, texture] =
        [Tag::Artist, Tag::Copyright, Tag::ImageDescription, TEXTURE_FORMAT].map(|tag| text(tiff, tag));
    header.metadata.offer(dpi, artist, copyright);
    header.offer_tag("colorInteropID", metadata::tag_in_description(&description.unwrap_or_default()));
    header.wraps = texture.as_deref() == Some("LatLong Environment");
    if texture.is_none() {
        header.note_first_of(count_pages(tiff), "page");
    }
}

/// The tiff crate gives only ASCII as text, where programs write UTF-8.
fn text(tiff: &mut Tiff, tag: Tag) -> Option<String> {
    let len = tiff.image_ifd().find_entry(tag)?.count().min(1 << 16) as usize;
    let mut bytes = vec![0; len];
    tiff.image_ifd().find_tag_bytes(tag, &mut bytes, 0).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').into())
}

/// Thumbnails, the levels of a pyramid and masks are not pages.
fn count_pages(tiff: &mut Tiff) -> usize {
    const REDUCED_OR_MASK: u32 = 0b101;
    let (mut next, mut pages) = (tiff.image_ifd().directory().next(), 1);
    for _ in 0..MAX_PAGES {
        let Some(directory) = next.and_then(|pointer| tiff.read_directory(pointer).ok()) else { break };
        let kind = tiff.read_directory_tags(&directory).get_tag_u32(Tag::NewSubfileType).unwrap_or(0);
        (next, pages) = (directory.next(), pages + usize::from(kind & REDUCED_OR_MASK == 0));
    }
    pages
}

/// `map` holds every red, then every green, then every blue.
fn from_palette(indices: &Pixels, map: &[u16]) -> Result<Pixels> {
    let len = map.len() / 3;
    if !len.is_power_of_two() {
        return Err(Error::new("its palette is cut short"));
    }
    // Programs widen 8-bit colours by shifting them, or by repeating them.
    let is_eight_bit = map.iter().all(|entry| entry % 256 == 0 || entry % 257 == 0);
    indices.mapped(if is_eight_bit { Sample::U8 } else { Sample::U16 }, |channel, index| {
        let entry = map[channel * len + (index * (len - 1) as f32).round() as usize];
        if is_eight_bit { f32::from(entry >> 8) / 255.0 } else { f32::from(entry) / 65535.0 }
    })
}

/// From CIE L*a*b* under D50 to linear Rec.709. The codes of a* and b* are two's complement if `is_signed`, and else
/// offset by a half.
fn from_lab(pixels: &Pixels, is_signed: bool) -> Result<Pixels> {
    let rec709 = Primaries::REC709;
    let to_rgb = rec709.to_xyz().inverse() * adapt(BRADFORD, icc::D50, rec709.adopted_white());
    let largest = if pixels.layout().sample == Sample::U8 { 255.0 } else { 65535.0 / 256.0 };
    let axis = |code: f32| match f64::from(code) * largest {
        value if !is_signed => value - 128.0,
        value => (value + 128.001) % 256.0 - 128.001,
    };
    let expand = |t: f64| if t > 6.0 / 29.0 { t.powi(3) } else { 108.0 / 841.0 * (t - 4.0 / 29.0) };
    pixels.recoloured(3, |stored, rgb| {
        for (&[lightness, a, b], rgb) in stored.as_chunks().0.iter().zip(rgb.as_chunks_mut().0) {
            let y = (100.0 * f64::from(lightness) + 16.0) / 116.0;
            let relative = [y + axis(a) / 500.0, y, y - axis(b) / 200.0].map(expand);
            *rgb = (to_rgb * [0, 1, 2].map(|axis| relative[axis] * icc::D50[axis])).map(|value| value as f32);
        }
    })
}
