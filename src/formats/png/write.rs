//! Writes a PNG's chunks.

use zlib_rs::adler32::adler32_combine;

use super::chunks::{INTEROP_ID, chunk_pieces};
use super::{deflate, light_level, strips};
use crate::Result;
use crate::color::{ColorSpace, Transfer};
use crate::formats::codec::Writing;
use crate::formats::encoded::{Encoded, Piece};
use crate::formats::icc;
use crate::formats::metadata::INCHES_PER_METRE;
use crate::image::{Compression, Header, Image, Metadata, zlib};

const STAMP_KEYWORD: &[u8] = b"postfx\0";

pub fn write(writing: &Writing) -> Result<Encoded> {
    let (image, channels, stamp) = (writing.image, writing.channels(), writing.stamp.unsealed());
    let strips = strips::compress(&image.pixels, channels, writing.settings.compression)?;
    let checksum =
        strips.iter().fold(1, |sum, strip| adler32_combine(sum, strip.checksum, strip.filtered_bytes as u64));

    let mut head = header(image, channels)?;
    head.extend(chunk(b"tEXt", &[STAMP_KEYWORD, stamp.as_bytes()].concat()));
    // The text chunk's CRC covers its name, its keyword and the stamp.
    let covered = head.len() - stamp.len() - STAMP_KEYWORD.len() - 8..head.len() - 4;
    head.extend(chunk(b"IDAT", &deflate::STREAM_START));
    let tail = [chunk(b"IDAT", &deflate::stream_end(checksum)), chunk(b"IEND", &[])].concat();
    let strips = strips.into_iter().flat_map(|strip| strip.chunk);
    let mut pieces: Vec<_> = [Piece::Heap(head)].into_iter().chain(strips).chain([Piece::Heap(tail)]).collect();
    writing.stamp.seal(&mut pieces);
    let crc = libdeflater::crc32(&pieces[0][covered.clone()]);
    pieces[0][covered.end..][..4].copy_from_slice(&crc.to_be_bytes());
    Ok(Encoded::Pieces(pieces))
}

fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    chunk_pieces(kind, Piece::Heap(data.into())).iter().flat_map(|piece| piece.iter().copied()).collect()
}

fn numbers(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_be_bytes).collect()
}

fn header(image: &Image, channels: usize) -> Result<Vec<u8>> {
    let layout = image.pixels.layout();
    let (depth, color_type) = (8 * layout.sample.bytes() as u8, if channels == 4 { 6 } else { 2 });
    let size = numbers(layout.size.sides().map(|side| side as u32));
    let mut head = b"\x89PNG\r\n\x1a\n".to_vec();
    head.extend(chunk(b"IHDR", &[size, vec![depth, color_type, 0, 0, 0]].concat()));
    let Header { tag, pixel_aspect, metadata: Metadata { dpi, artist, copyright, .. }, .. } = &image.header;
    if let Some(space) = tag.space() {
        head.extend(color_chunks(image, space)?);
        head.extend(hdr_chunks(image, space));
    }
    if dpi.is_some() || *pixel_aspect != 1.0 {
        let across = dpi.map_or(10_000.0, |dpi| dpi * INCHES_PER_METRE);
        let density = numbers([across, across * f64::from(*pixel_aspect)].map(|density| density.round() as u32));
        head.extend(chunk(b"pHYs", &[density, vec![dpi.is_some().into()]].concat()));
    }
    let id = tag.interop_id().filter(|_| tag.space().is_none());
    for (keyword, text) in [("Author", artist), ("Copyright", copyright), (INTEROP_ID, &id)] {
        head.extend(text.iter().flat_map(|text| match text.is_ascii() {
            true => chunk(b"tEXt", format!("{keyword}\0{text}").as_bytes()),
            false => chunk(b"iTXt", format!("{keyword}\0\0\0\0\0{text}").as_bytes()),
        }));
    }
    Ok(head)
}

/// The display that an HDR picture was made for, if that is known, and how bright a PQ picture is.
fn hdr_chunks(image: &Image, space: ColorSpace) -> Vec<u8> {
    let luminances = |nits: [f64; 2]| numbers(nits.map(|nits| (nits * 1e4).round() as u32));
    let mastering = image.header.mastering.filter(|_| !space.cicp().contains(&None)).map(|display| {
        let chromaticities =
            display.primaries.0.as_flattened().iter().flat_map(|xy| ((xy * 5e4).round() as u16).to_be_bytes());
        // The darkest is the least that the chunk can say, since ACES 2.0 goes down to black.
        chunk(b"mDCV", &chromaticities.chain(luminances([display.peak_nits, 1e-4])).collect::<Vec<_>>())
    });
    let levels =
        (space.transfer == Transfer::Pq).then(|| chunk(b"cLLI", &luminances(light_level::measure(&image.pixels))));
    [mastering, levels].into_iter().flatten().flatten().collect()
}

/// The most widely understood chunks that say exactly what the colours are.
fn color_chunks(image: &Image, space: ColorSpace) -> Result<Vec<u8>> {
    let fixed = |value: f64| (value * 1e5).round() as u32;
    let [red, green, blue, white] = space.primaries.0;
    let chromaticities = [white, red, green, blue];
    let power = |exponent: f64| {
        let gamma = chunk(b"gAMA", &numbers([fixed(1.0 / exponent)]));
        [gamma, chunk(b"cHRM", &numbers(chromaticities.as_flattened().iter().copied().map(fixed)))].concat()
    };
    if space == ColorSpace::SRGB {
        return Ok([chunk(b"sRGB", &[0]), power(2.2)].concat());
    }
    let [primaries, transfer] = space.cicp();
    let code_points = primaries.zip(transfer).map(|(primaries, transfer)| chunk(b"cICP", &[primaries, transfer, 0, 1]));
    let fits_chrm = chromaticities.iter().all(|&[x, y]| x >= 0.0 && y > 0.0 && x + y <= 1.0 + 1e-9);
    let fallback = match space.transfer.exponent() {
        Some(exponent) if fits_chrm => power(exponent.into()),
        None if space.transfer != Transfer::Srgb && code_points.is_some() => Vec::new(),
        _ => {
            let profile = icc::profile_of(&image.header.tag)?.unwrap_or_default();
            chunk(b"iCCP", &[b"ICC profile\0\0", &zlib(&mut Compression::Fast.deflater(), &profile)[..]].concat())
        }
    };
    Ok([code_points.unwrap_or_default(), fallback].concat())
}
