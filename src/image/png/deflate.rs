//! One zlib stream (RFC 1950, RFC 1951) built from segments that are compressed independently.
//!
//! A segment holds no final block and ends on a byte, so segments can simply be laid end to end.

use zlib_rs::{Deflate, DeflateFlush};

use crate::image::Compression;

pub const STREAM_START: [u8; 2] = [0x78, 0x01];

/// An empty final block, then the Adler-32 of all the data.
pub fn stream_end(checksum: u32) -> Vec<u8> {
    [&[0x03, 0x00], &checksum.to_be_bytes()[..]].concat()
}

pub struct Segment {
    pub bytes: Vec<u8>,
    /// The Adler-32 of the data.
    pub checksum: u32,
}

/// About what share of the size a search for matches would save. It is far slower than the quick way, so it is only
/// tried on a sample.
pub fn saving(data: &[u8]) -> f64 {
    let sample = &data[data.len() / 2..][..data.len().div_ceil(32)];
    1.0 - by_zlib(sample, Compression::Fast).len() as f64 / quick(sample).bytes.len() as f64
}

/// Searches for matches, and keeps whichever result is smaller.
pub fn thorough(data: &[u8], compression: Compression) -> Segment {
    let (quick, searched) = (quick(data), by_zlib(data, compression));
    if searched.len() < quick.bytes.len() { Segment { bytes: searched, ..quick } } else { quick }
}

/// fdeflate's one Huffman table suits noisy renders and photographs. It writes only whole streams of one block, so this
/// takes that block out and makes it an inner one.
pub fn quick(data: &[u8]) -> Segment {
    let mut compressor = fdeflate::Compressor::new(Vec::with_capacity(data.len())).expect("writing to memory");
    compressor.write_data(data).expect("writing to memory");
    let mut bytes = compressor.finish().expect("writing to memory");
    let checksum = u32::from_be_bytes(*bytes.last_chunk().expect("a zlib stream ends with its checksum"));
    bytes.truncate(bytes.len() - 4);
    bytes.drain(..STREAM_START.len());
    bytes[0] &= !1; // BFINAL

    // An empty stored block realigns the stream, and starts with three zero bits. fdeflate's end-of-block code ends
    // in a one, so the zeros above it are padding, and may serve as those three.
    if bytes[bytes.len() - 1].leading_zeros() < 3 {
        bytes.push(0);
    }
    bytes.extend([0x00, 0x00, 0xff, 0xff]);
    bytes.shrink_to_fit();
    Segment { bytes, checksum }
}

fn by_zlib(data: &[u8], compression: Compression) -> Vec<u8> {
    let level = if compression == Compression::Small { 8 } else { 4 };
    let mut deflate = Deflate::new(level, false, 15);
    let mut bytes = vec![0; zlib_rs::compress_bound(data.len()) + 16];
    deflate.compress(data, &mut bytes, DeflateFlush::SyncFlush).expect("the buffer is longer than the bound");
    bytes.truncate(deflate.total_out() as usize);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_ending_at_every_bit_join_into_one_stream() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces: Vec<Vec<u8>> =
            (1..200).map(|len| (0..len).map(|_| random.u8(..5)).collect()).chain([vec![0; 5000]]).collect();
        let data = pieces.concat();
        for segment in [quick, |piece: &[u8]| thorough(piece, Compression::Small)] {
            let segments = pieces.iter().flat_map(|piece| segment(piece).bytes);
            let stream: Vec<u8> =
                STREAM_START.into_iter().chain(segments).chain(stream_end(libdeflater::adler32(&data))).collect();
            let mut inflated = vec![0; data.len()];
            libdeflater::Decompressor::new().zlib_decompress(&stream, &mut inflated).unwrap();
            assert_eq!(inflated, data);
        }
    }
}
