//! PNG.

mod deflate;
mod filter;
mod huffman;
mod light_level;
mod quick;
mod read;
mod strips;
mod write;

pub use read::{read, size};
pub use write::{renew_stamp_crc, write};

/// The keyword of the text that names a colour space which no other chunk can.
const INTEROP_ID: &str = "colorInteropID";

/// Between PNG's big-endian 16-bit samples and the machine's.
fn swap_to_big_endian(samples: &mut [u8]) {
    bytemuck::cast_slice_mut::<u8, u16>(samples).iter_mut().for_each(|sample| *sample = sample.to_be());
}

/// A chunk's head, its data and its CRC.
fn chunk_pieces(kind: &[u8; 4], data: Vec<u8>) -> [Vec<u8>; 3] {
    let mut crc = libdeflater::Crc::new();
    crc.update(kind);
    crc.update(&data);
    [[(data.len() as u32).to_be_bytes(), *kind].concat(), data, crc.sum().to_be_bytes().into()]
}
