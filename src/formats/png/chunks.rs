//! What the reader and the writer share of the format.

use crate::formats::encoded::Piece;

/// The keyword of the text that names a colour space which no other chunk can.
pub const INTEROP_ID: &str = "colorInteropID";

/// Between PNG's big-endian 16-bit samples and the machine's.
pub fn swap_to_big_endian(samples: &mut [u8]) {
    bytemuck::cast_slice_mut::<u8, u16>(samples).iter_mut().for_each(|sample| *sample = sample.to_be());
}

/// A chunk's head, its data and its CRC.
pub fn chunk_pieces(kind: &[u8; 4], data: Piece) -> [Piece; 3] {
    let mut crc = libdeflater::Crc::new();
    crc.update(kind);
    crc.update(&data);
    [
        Piece::Heap([(data.len() as u32).to_be_bytes(), *kind].concat()),
        data,
        Piece::Heap(crc.sum().to_be_bytes().into()),
    ]
}
