//! Reads a JPEG and its tags.

use memchr::memmem;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::colorspace::ColorSpace as Components;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::segments::{END_OF_IMAGE, EXIF, EXIF_START, ICC_PROFILE, JFIF, rgb_of_ycbcr, segments};
use crate::color::{ColorSpace, ColorState};
use crate::formats::options::ReadOptions;
use crate::formats::source::Source;
use crate::formats::{icc, metadata};
use crate::image::{Header, upright};
use crate::pixels::{Layout, Pixels, Pool, Sample, Size};
use crate::{Error, Result};

pub fn size(source: &Source) -> Result<Size> {
    decode_headers(&mut JpegDecoder::new_with_options(source.stream(), any_size()))
}

fn any_size() -> DecoderOptions {
    DecoderOptions::default().set_max_width(u16::MAX.into()).set_max_height(u16::MAX.into())
}

fn decode_headers(decoder: &mut JpegDecoder<impl ZByteReaderTrait>) -> Result<Size> {
    decoder.decode_headers().map_err(Error::new)?;
    let (width, height) = decoder.dimensions().expect("the headers were read");
    Ok(Size::new(width, height))
}

pub fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let file = source.read(0, source.len())?;
    let scan = segments(&file).last().and_then(|(_, payload)| file.get(payload.end..));
    if scan.and_then(|scan| memmem::rfind(scan, &[0xff, END_OF_IMAGE])).is_none() {
        return Err(Error::new("the file is cut short"));
    }
    let pixels = decode(&source.pool, &file, options.max_pixels)?;

    let mut header = Header::new(pixels.size(), ColorState::straight(ColorSpace::SRGB));
    if let Some(&[_, _, unit, x0, x1, y0, y1, ..]) = payloads(&file, JFIF, b"JFIF\0").next() {
        let [across, down] = [[x0, x1], [y0, y1]].map(|bytes| f32::from(u16::from_be_bytes(bytes)));
        // See `density` in write.rs for why this is not the other way up.
        header.pixel_aspect = Some(across / down).filter(|aspect| aspect.is_normal()).unwrap_or(1.0);
        // JFIF counts its units from 0, and TIFF from 1.
        header.metadata.offer(metadata::dpi_of(across.into(), Some(u32::from(unit) + 1)), None, None);
    }
    let profile = profile(&file);
    let pixels = match pixels.layout().channels {
        4 => icc::from_inks(profile.as_deref(), &pixels, &mut header, options)?,
        _ => icc::apply(profile.as_deref(), pixels, &mut header, options)?,
    };
    let orientation =
        payloads(&file, EXIF, EXIF_START).next().and_then(|block| metadata::read_exif(block, &mut header));
    Ok((upright(pixels, &mut header, orientation)?, header))
}

/// What follows `start` in each segment that has this marker and starts so.
fn payloads<'a>(file: &'a [u8], marker: u8, start: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let marked = segments(file).filter(move |(own, _)| *own == marker);
    marked.filter_map(move |(_, payload)| file.get(payload)?.strip_prefix(start))
}

/// Joins the pieces of the ICC profile. zune-jpeg drops it if they count from 0, as Blender's do.
fn profile(file: &[u8]) -> Option<Vec<u8>> {
    let mut pieces: Vec<_> =
        payloads(file, ICC_PROFILE, b"ICC_PROFILE\0").filter_map(<[u8]>::split_first_chunk).collect();
    pieces.sort_by_key(|&(&[number, _count], _)| number);
    (!pieces.is_empty()).then(|| pieces.into_iter().flat_map(|(_, piece)| piece).copied().collect())
}

/// RGB, or the amounts of the four inks.
fn decode(pool: &Pool, file: &[u8], max_pixels: u64) -> Result<Pixels> {
    let options = any_size();
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    let size = decode_headers(&mut decoder)?.within(max_pixels)?;
    let components = match decoder.input_colorspace() {
        Some(own @ (Components::CMYK | Components::YCCK | Components::Luma)) => own,
        _ => Components::RGB,
    };
    // Harmless oddities of the headers have been forgiven, but damaged pixels must not be painted over.
    decoder.set_options(options.jpeg_set_out_colorspace(components).set_strict_mode(true));
    let channels = components.num_components();
    let mut stored = pool.buffer(size.area() as usize * channels)?;
    decoder.decode_into(&mut stored).map_err(Error::new)?;
    if channels == 4 {
        stored.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = inks(*pixel, components == Components::YCCK));
    }
    Pixels::from_interleaved(pool, Layout { size, channels: channels.max(3), sample: Sample::U8 }, &stored, channels)
}

/// Adobe stores inks inverted, or codes the three coloured ones as if they were RGB (Technical Note 5116).
fn inks(stored: [u8; 4], is_ycck: bool) -> [u8; 4] {
    let [first, second, third, black] = stored;
    if !is_ycck {
        return stored.map(|ink| !ink);
    }
    let inks = rgb_of_ycbcr([first, second, third].map(|code| f32::from(code) / 255.0));
    let [cyan, magenta, yellow] = inks.map(|ink| (ink * 255.0).round() as u8);
    [cyan, magenta, yellow, !black]
}
