//! JPEG: its tags, and writing it on all threads.

use jpeg_encoder::{ColorType, Encoder, PixelDensity, PixelDensityUnit, SamplingFactor};
use memchr::memmem;
use rayon::prelude::*;

use super::photo::Tags;
use super::writer::{check_sides, interleaved, strips};
use super::{FileFormat, Image, Source, icc};
use crate::{Error, Result};

// Markers, from table B.1 of ITU-T T.81.
const START_OF_FRAME: u8 = 0xc0;
const RESTART: u8 = 0xd0;
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const RESTART_INTERVAL: u8 = 0xdd;
const JFIF: u8 = 0xe0;
const COMMENT: u8 = 0xfe;

/// The side of a block when chroma is not subsampled.
const BLOCK: usize = 8;
/// Seven rows of blocks of the widest JPEG still fit the 16-bit restart interval.
const STRIP_ROWS: usize = 7 * BLOCK;

/// Each marker up to the first scan, and where its payload lies.
fn segments(file: &[u8]) -> impl Iterator<Item = (u8, std::ops::Range<usize>)> {
    let segment_at = |at: usize| {
        let at = at + file.get(at..)?.iter().take_while(|&&byte| byte == 0xff).count();
        let &[marker, high, low] = file.get(at..)?.first_chunk()?;
        Some((marker, at + 3..at + 1 + usize::from(u16::from_be_bytes([high, low])).max(2)))
    };
    std::iter::successors(segment_at(2), move |(marker, payload)| {
        segment_at(payload.end).filter(|_| *marker != START_OF_SCAN)
    })
}

/// Reads the pixel aspect, and refuses a cut file, whose missing part the decoder would paint grey.
pub fn tags(source: &Source) -> Result<Tags> {
    let file = source.read(0, source.len())?;
    let scan = segments(&file).last().and_then(|(_, payload)| file.get(payload.end..));
    if scan.and_then(|scan| memmem::rfind(scan, &[0xff, END_OF_IMAGE])).is_none() {
        return Err(Error::new("the file is cut short"));
    }
    let jfif = segments(&file).find(|(marker, _)| *marker == JFIF).map(|(_, payload)| &file[payload]);
    let pixel_aspect = jfif.and_then(|jfif| match *jfif.strip_prefix(b"JFIF\0")? {
        [_, _, _, x0, x1, y0, y1, ..] => {
            Some(f32::from(u16::from_be_bytes([y0, y1])) / f32::from(u16::from_be_bytes([x0, x1])))
        }
        _ => None,
    });
    Ok(Tags { pixel_aspect: pixel_aspect.filter(|aspect| aspect.is_normal()), ..Tags::default() })
}

/// Encodes strips as pictures of their own, then joins their scans with restart markers.
pub fn write(image: &Image, quality: u8, stamp: &str) -> Result<Vec<Vec<u8>>> {
    check_sides(image, FileFormat::Jpeg, u16::MAX.into())?;
    let size = image.size();
    let profile = icc::profile_of(image.header.color)?;
    let encode_strip = |rows: std::ops::Range<usize>| {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, quality);
        // Renders have saturated edges, which subsampled chroma would smear.
        encoder.set_sampling_factor(SamplingFactor::F_1_1);
        encoder.set_density(density(image.header.pixel_aspect));
        if let Some(profile) = profile.as_ref().filter(|_| rows.start == 0) {
            encoder.add_icc_profile(profile)?;
        }
        let height = rows.len() as u16;
        encoder.encode(&interleaved(&image.pixels, rows, 3), size.width as u16, height, ColorType::Rgb).map(|()| file)
    };
    let mut pieces =
        strips(size.height, STRIP_ROWS).map(encode_strip).collect::<Result<Vec<_>, _>>().map_err(Error::new)?;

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
        let added = [segment(COMMENT, stamp.as_bytes()), segment(RESTART_INTERVAL, &blocks.to_be_bytes())].concat();
        piece.splice(scan.start - 4..scan.start - 4, added);
    }
    Ok(pieces)
}

fn segment(marker: u8, payload: &[u8]) -> Vec<u8> {
    [&[0xff, marker], &(payload.len() as u16 + 2).to_be_bytes(), payload].concat()
}

fn density(pixel_aspect: f32) -> PixelDensity {
    let density = if pixel_aspect == 1.0 { (1, 1) } else { (1000, (1000.0 * pixel_aspect).round() as u16) };
    PixelDensity { density, unit: PixelDensityUnit::PixelAspectRatio }
}
