//! Writes a TIFF on all threads.

use std::io::Cursor;

use rayon::prelude::*;
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::{
    CompressionMethod, ExtraSamples, PhotometricInterpretation, Predictor, ResolutionUnit, SampleFormat, Tag, Type,
};

use crate::formats::codec::Writing;
use crate::formats::strips::{interleaved, strips};
use crate::formats::{icc, metadata};
use crate::image::{Image, Metadata, zlib};
use crate::pixels::Sample;
use crate::{Error, Result};

const STRIP_ROWS: usize = 32;

pub fn write(writing: &Writing) -> Result<Vec<Vec<u8>>> {
    let (image, channels, compression) = (writing.image, writing.channels(), writing.settings.compression);
    let layout = image.pixels.layout();
    let compress = |deflater: &mut libdeflater::Compressor, rows| {
        let mut strip = interleaved(&image.pixels, rows, channels)?;
        for row in strip.chunks_exact_mut(layout.line_bytes() * channels) {
            match layout.sample {
                Sample::U8 => difference(row, channels, u8::wrapping_sub),
                Sample::U16 => difference(bytemuck::cast_slice_mut(row), channels, u16::wrapping_sub),
                _ => {}
            }
        }
        Ok(zlib(deflater, &strip))
    };
    let packed: Vec<_> =
        strips(layout.size.height, STRIP_ROWS).map_init(|| compression.deflater(), compress).collect::<Result<_>>()?;
    let profile = icc::profile_of(&image.header.tag)?;
    let file = assemble(image, channels, &packed, profile.as_deref(), &writing.stamp.unsealed());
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
    let Metadata { dpi, artist, copyright, .. } = &image.header.metadata;
    let unit = if dpi.is_some() { ResolutionUnit::Inch } else { ResolutionUnit::None };
    directory.write_tag(Tag::ResolutionUnit, unit.to_u16())?;
    for (tag, scale) in [(Tag::XResolution, 1.0), (Tag::YResolution, image.header.pixel_aspect)] {
        let (n, d) = metadata::fraction(dpi.unwrap_or(1.0) * f64::from(scale));
        directory.write_tag(tag, Rational { n, d })?;
    }
    let description = metadata::description_of(&image.header.tag);
    for (tag, text) in [(Tag::Artist, artist), (Tag::Copyright, copyright), (Tag::ImageDescription, &description)] {
        // `write_tag` refuses text that is not ASCII, where programs write and read UTF-8.
        let Some(text) = text else { continue };
        let entry = directory.write_entry_bytes(Type::ASCII, &[text.as_bytes(), &[0]].concat())?;
        directory.extend_from(&tiff::Directory::from_iter([(tag, entry)]));
    }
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
