//! PNG.

mod deflate;
mod filter;
mod read;
mod write;

pub use read::read;
pub use write::{renew_stamp_crc, write};

/// Between PNG's big-endian 16-bit samples and the machine's.
fn swap_to_big_endian(samples: &mut [u8]) {
    bytemuck::cast_slice_mut::<u8, u16>(samples).iter_mut().for_each(|sample| *sample = sample.to_be());
}
