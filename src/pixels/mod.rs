//! Pixels in memory. Nothing here knows what they mean, or which file they came from.

mod buffer;
mod geometry;
mod half_float;
mod interleave;
mod layout;
mod planes;
mod sample;
mod simd;

pub use buffer::{Buffer, Pool, check_room, resize};
pub use geometry::{Rect, Size};
pub use interleave::{interleave, separate};
pub use layout::Layout;
pub use planes::Pixels;
pub use sample::{HALF_MAX, Sample};
pub use simd::simd_level;

#[cfg(target_endian = "big")]
compile_error!("EXR samples, raw video and GPU buffers are little-endian, and are used as they lie in memory");
