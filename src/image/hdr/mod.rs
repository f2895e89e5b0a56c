//! Radiance HDR: a text header, then pixels of three mantissas and a shared exponent.

mod header;
mod read;
mod write;

pub use header::recognise;
pub use read::{read, size};
pub use write::write;

/// A mantissa of 1 is worth 2^(exponent − 136).
const EXPONENT_BIAS: i32 = 136;
/// The widths at which a scan line may be stored channel by channel, in runs.
const RUN_WIDTHS: std::ops::Range<usize> = 8..0x8000;
