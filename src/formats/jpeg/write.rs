//! Writes a JPEG on all threads.

use jpeg_encoder::{ColorType, Encoder, PixelDensity, PixelDensityUnit, SamplingFactor};
use rayon::prelude::*;

use super::gain_map::GainMap;
use super::segments::{
    COMMENT, EXIF, EXIF_START, RESTART, RESTART_INTERVAL, START_OF_FRAME, START_OF_SCAN, segment, segments,
};
use crate::formats::codec::Writing;
use crate::formats::strips::{interleaved, strips};
use crate::formats::{icc, metadata};
use crate::image::Header;
use crate::pixels::Pixels;
use crate::{Error, Result};

const USUAL_QUALITY: u8 = 90;

/// The side of a block when chroma is not subsampled.
const BLOCK: usize = 8;
/// Seven rows of blocks of the widest JPEG still fit the 16-bit restart interval.
const STRIP_ROWS: usize = 7 * BLOCK;

pub fn write(writing: &Writing) -> Result<Vec<Vec<u8>>> {
    writing.check_sides(u16::MAX.into())?;
    let (image, quality) = (writing.image, writing.settings.quality.unwrap_or(USUAL_QUALITY));
    let mut pieces =
        encode(&image.pixels, Some(&image.header), quality, &segment(COMMENT, writing.stamp.unsealed().as_bytes()))?;
    if let Some(hdr) = writing.other_views.first() {
        let gains = GainMap::between(&image.pixels, &hdr.pixels)?;
        let second = encode(&gains.pixels, None, quality, &[])?;
        gains.attach(&mut pieces, second);
    }
    Ok(pieces)
}

/// Encodes strips as pictures of their own, then joins their scans with restart markers. `own_segments` go ahead of the scan.
fn encode(pixels: &Pixels, header: Option<&Header>, quality: u8, own_segments: &[u8]) -> Result<Vec<Vec<u8>>> {
    let size = pixels.size();
    let profile = header.map(|header| icc::profile_of(&header.tag)).transpose()?.flatten();
    let exif = header.map(metadata::exif_of).transpose()?.flatten();
    let encode_strip = |rows: std::ops::Range<usize>| {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, quality);
        // Renders have saturated edges, which subsampled chroma would smear.
        encoder.set_sampling_factor(SamplingFactor::F_1_1);
        header.into_iter().for_each(|header| encoder.set_density(density(header)));
        if let Some(exif) = exif.as_ref().filter(|_| rows.start == 0) {
            encoder.add_app_segment(EXIF & 0xf, [EXIF_START, exif].concat()).map_err(Error::new)?;
        }
        if let Some(profile) = profile.as_ref().filter(|_| rows.start == 0) {
            encoder.add_icc_profile(profile).map_err(Error::new)?;
        }
        let height = rows.len() as u16;
        encoder
            .encode(&interleaved(pixels, rows, 3)?, size.width as u16, height, ColorType::Rgb)
            .map_err(Error::new)?;
        Ok(file)
    };
    let mut pieces = strips(size.height, STRIP_ROWS).map(encode_strip).collect::<Result<Vec<_>>>()?;

    let last = pieces.len() - 1;
    for (index, piece) in pieces.iter_mut().enumerate() {
        let payload_of =
            |wanted| segments(piece).find(|(marker, _)| *marker == wanted).expect("the encoder wrote it").1;
        let (frame, scan) = (payload_of(START_OF_FRAME), payload_of(START_OF_SCAN));
        if index < last {
            *piece.last_mut().expect("the encoder ended the image") = RESTART + (index % 8) as u8;
        }
        if index > 0 {
            piece.drain(..scan.end);
            continue;
        }
        piece[frame.start + 1..][..2].copy_from_slice(&(size.height as u16).to_be_bytes());
        let blocks = (size.width.div_ceil(BLOCK) * STRIP_ROWS / BLOCK) as u16;
        let added = [own_segments, &segment(RESTART_INTERVAL, &blocks.to_be_bytes())].concat();
        piece.splice(scan.start - 4..scan.start - 4, added);
    }
    Ok(pieces)
}

/// ffmpeg, OpenImageIO and Nuke take the two densities for a pixel's width and height, against the letter of JFIF. So
/// they give the shape of a pixel that is not square, and its DPI is left to the Exif block.
fn density(header: &Header) -> PixelDensity {
    match (header.pixel_aspect, header.metadata.dpi) {
        (1.0, Some(dpi)) if (1.0..65535.0).contains(&dpi) => PixelDensity::dpi(dpi.round() as u16),
        (1.0, _) => PixelDensity { density: (1, 1), unit: PixelDensityUnit::PixelAspectRatio },
        (aspect, _) => {
            PixelDensity { density: ((1000.0 * aspect).round() as u16, 1000), unit: PixelDensityUnit::PixelAspectRatio }
        }
    }
}
