//! TIFF: its tags, and writing it on all threads.

use std::io::Cursor;

use rayon::prelude::*;
use tiff::ColorType;
use tiff::decoder::{Decoder, ifd::Value};
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::{
    CompressionMethod, ExtraSamples, PhotometricInterpretation, Predictor, ResolutionUnit, SampleFormat, Tag, Type,
};

use super::encode::zlib;
use super::photo::Tags;
use super::writer::{interleaved, strips};
use super::{Buffer, Compression, Image, Layout, Pixels, Sample, Size, Source, icc};
use crate::{Error, Result};

const STRIP_ROWS: usize = 32;

pub fn tags(source: &Source) -> Result<Tags> {
    let mut decoder = Decoder::new(source.stream()).map_err(Error::new)?;
    let extra = decoder.get_tag_u16_vec(Tag::ExtraSamples).unwrap_or_default();
    let mut density = |tag| match decoder.find_tag(tag) {
        Ok(Some(Value::Rational(pixels, length))) => pixels as f32 / length as f32,
        _ => 1.0,
    };
    let pixel_aspect = density(Tag::YResolution) / density(Tag::XResolution);
    Ok(Tags {
        premultiplied: extra.first() == Some(&ExtraSamples::AssociatedAlpha.to_u16()),
        pixel_aspect: pixel_aspect.is_normal().then_some(pixel_aspect),
        profile: decoder.get_tag_u8_vec(Tag::IccProfile).ok(),
    })
}

/// Reads half floats and grey floats, which the image crate refuses. `None` for any other TIFF.
pub fn read_unusual_floats(source: &Source, max_pixels: u64) -> Result<Option<Pixels>> {
    let mut decoder =
        Decoder::new(source.stream()).map_err(Error::new)?.with_limits(tiff::decoder::Limits::unlimited());
    let mut first_of = |tag| decoder.get_tag_u16_vec(tag).ok().and_then(|values| values.first().copied());
    let is_chunky_float = first_of(Tag::SampleFormat) == Some(SampleFormat::IEEEFP.to_u16())
        && first_of(Tag::PlanarConfiguration) != Some(2);
    let (stored_channels, sample) = match decoder.colortype() {
        _ if !is_chunky_float => return Ok(None),
        Ok(ColorType::Gray(32)) => (1, Sample::F32),
        Ok(ColorType::Gray(16)) => (1, Sample::F16),
        Ok(ColorType::RGB(16)) => (3, Sample::F16),
        Ok(ColorType::RGBA(16)) => (4, Sample::F16),
        _ => return Ok(None),
    };
    let (width, height) = decoder.dimensions().map_err(Error::new)?;
    let layout = Layout {
        size: Size::new(width as usize, height as usize).within(max_pixels)?,
        channels: stored_channels.max(3),
        sample,
    };
    let mut stored = Buffer::new(layout.line_bytes() * stored_channels * layout.size.height)?;
    decoder.read_image_bytes(&mut stored).map_err(Error::new)?;
    Pixels::from_interleaved(layout, &stored, stored_channels).map(Some)
}

pub fn write(image: &Image, channels: usize, compression: Compression, stamp: &str) -> Result<Vec<Vec<u8>>> {
    let layout = image.pixels.layout();
    let compress = |deflater: &mut libdeflater::Compressor, rows| {
        let mut strip = interleaved(&image.pixels, rows, channels);
        for row in strip.chunks_exact_mut(layout.line_bytes() * channels) {
            match layout.sample {
                Sample::U8 => difference(row, channels, u8::wrapping_sub),
                Sample::U16 => difference(bytemuck::cast_slice_mut(row), channels, u16::wrapping_sub),
                _ => {}
            }
        }
        zlib(deflater, &strip)
    };
    let packed: Vec<_> = strips(layout.size.height, STRIP_ROWS).map_init(|| compression.deflater(), compress).collect();
    let profile = icc::profile_of(image.header.color)?;
    let file = assemble(image, channels, &packed, profile.as_deref(), stamp);
    Ok(vec![file.map_err(|error| Error::new(error).hint("a TIFF ends at 4 GB; write an EXR or a PNG"))?])
}

/// TIFF's horizontal predictor.
fn difference<T: Copy>(row: &mut [T], channels: usize, subtract: impl Fn(T, T) -> T) {
    let original = row.to_vec();
    row[channels..].iter_mut().zip(original).for_each(|(sample, left)| *sample = subtract(*sample, left));
}

fn assemble(
    image: &Image,
    channels: usize,
    strips: &[Vec<u8>],
    profile: Option<&[u8]>,
    stamp: &str,
) -> tiff::TiffResult<Vec<u8>> {
    let layout = image.pixels.layout();
    let (number, predictor) = match layout.sample {
        Sample::F32 => (SampleFormat::IEEEFP, Predictor::None),
        _ => (SampleFormat::Uint, Predictor::Horizontal),
    };
    let mut file = Cursor::new(Vec::with_capacity(strips.iter().map(Vec::len).sum::<usize>() + (1 << 16)));
    let mut encoder = TiffEncoder::new(&mut file)?;
    let mut directory = encoder.image_directory()?;
    let mut offsets = Vec::new();
    for strip in strips {
        offsets.push(u32::try_from(directory.write_data(&strip[..])?)?);
    }
    directory.write_tag(Tag::StripOffsets, &offsets[..])?;
    directory
        .write_tag(Tag::StripByteCounts, &strips.iter().map(|strip| strip.len() as u32).collect::<Vec<_>>()[..])?;
    directory.write_tag(Tag::RowsPerStrip, STRIP_ROWS as u32)?;
    directory.write_tag(Tag::ImageWidth, layout.size.width as u32)?;
    directory.write_tag(Tag::ImageLength, layout.size.height as u32)?;
    directory.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    directory.write_tag(Tag::BitsPerSample, &[8 * layout.sample.bytes() as u16; 4][..channels])?;
    directory.write_tag(Tag::SampleFormat, &[number.to_u16(); 4][..channels])?;
    directory.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::RGB.to_u16())?;
    directory.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
    directory.write_tag(Tag::Predictor, predictor.to_u16())?;
    directory.write_tag(Tag::ResolutionUnit, ResolutionUnit::None.to_u16())?;
    directory.write_tag(Tag::XResolution, Rational { n: 1, d: 1 })?;
    directory
        .write_tag(Tag::YResolution, Rational { n: (image.header.pixel_aspect * 1e4).round() as u32, d: 10_000 })?;
    directory.write_tag(Tag::Software, stamp)?;
    if channels == 4 {
        let alpha =
            if image.header.color.straight { ExtraSamples::UnassociatedAlpha } else { ExtraSamples::AssociatedAlpha };
        directory.write_tag(Tag::ExtraSamples, alpha.to_u16())?;
    }
    if let Some(profile) = profile {
        let entry = directory.write_entry_bytes(Type::UNDEFINED, profile)?;
        directory.extend_from(&tiff::Directory::from_iter([(Tag::IccProfile, entry)]));
    }
    directory.finish()?;
    Ok(file.into_inner())
}
