//! How many pixels the engine works on at a time.

/// Pixels in a strip. Enough to hide the cost of choosing each operation, few enough for the registers to stay in L1.
pub const LANES: usize = 128;

/// When no more lanes than this take a branch, they run it packed into a strip this narrow.
pub const FEW_LANES: usize = 32;

/// One bit for each lane.
pub type Mask = u128;
