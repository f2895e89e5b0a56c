//! The constants of the pixel encoding.

/// A mantissa of 1 is worth 2^(exponent − 136).
pub const EXPONENT_BIAS: i32 = 136;
/// The widths at which a scan line may be stored channel by channel, in runs.
pub const RUN_WIDTHS: std::ops::Range<usize> = 8..0x8000;
