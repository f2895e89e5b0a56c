//! One zlib stream (RFC 1950, RFC 1951) built from segments that are compressed independently.
//!
//! A segment holds no final block and ends on a byte, so segments can simply be laid end to end.

use zlib_rs::{Deflate, DeflateFlush};

use super::quick;
use crate::Result;
use crate::formats::encoded::Piece;
use crate::image::Compression;
use crate::pixels::Pool;

pub const STREAM_START: [u8; 2] = [0x78, 0x01];

/// An empty final block, then the Adler-32 of all the data.
pub fn stream_end(checksum: u32) -> Vec<u8> {
    [&[0x03, 0x00], &checksum.to_be_bytes()[..]].concat()
}

/// About what share of the size a search for matches would save. It is far slower than the quick way, so it is only
/// tried on a sample. There the quick way's longer header about offsets the search's empty window.
pub fn saving(pool: &Pool, data: &[u8]) -> Result<f64> {
    let sample = &data[data.len() / 2..][..data.len().div_ceil(32)];
    Ok(1.0 - by_zlib(sample, Compression::Fast).len() as f64 / quick::blocks(pool, sample)?.len() as f64)
}

/// Searches for matches, and keeps whichever segment is smaller.
pub fn thorough(pool: &Pool, data: &[u8], compression: Compression) -> Result<Piece> {
    Ok(std::cmp::min_by_key(quick::blocks(pool, data)?, Piece::Heap(by_zlib(data, compression)), |piece| piece.len()))
}

fn by_zlib(data: &[u8], compression: Compression) -> Vec<u8> {
    let level = if compression == Compression::Small { 8 } else { 5 };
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
        for segment in [quick::blocks, |pool: &Pool, piece: &[u8]| thorough(pool, piece, Compression::Small)] {
            let segments = pieces.iter().flat_map(|piece| segment(&Pool::default(), piece).unwrap().to_vec());
            let stream: Vec<u8> =
                STREAM_START.into_iter().chain(segments).chain(stream_end(libdeflater::adler32(&data))).collect();
            let mut inflated = vec![0; data.len()];
            libdeflater::Decompressor::new().zlib_decompress(&stream, &mut inflated).unwrap();
            assert_eq!(inflated, data);
        }
    }
}
