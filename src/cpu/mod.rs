//! Runs a plan's WGSL with SIMD on all cores, with no driver. It knows no effect by name.
//!
//! Each function of a step goes through
//! - [`lower`]: naga IR to scalar operations, with calls inlined, constants folded and common work shared;
//! - [`optimize`]: dead code dropped, pairs of operations fused, and curves of one texel made into tables;
//! - [`assemble`]: registers and jumps;
//! - [`run`]: one operation at a time over a strip of pixels, and bands of rows through several steps.

mod assemble;
mod ir;
mod lives;
mod lower;
mod math;
mod op;
mod optimize;
mod program;
mod run;
mod simplify;
mod tabulate;
mod varyings;

pub use run::{Engine, need, takes_feed};
pub use varyings::Varyings;

use crate::Result;
use crate::shader::Shader;

/// Pixels in a strip. Enough to hide the cost of choosing each operation, few enough for the registers to stay in L1.
const LANES: usize = 128;

/// When no more lanes than this take a branch, they run it packed into a strip this narrow.
const FEW_LANES: usize = 32;

/// One bit for each lane.
type Mask = u128;

/// Says by name what, if anything, in a shader the engine cannot run.
pub fn check(shader: &Shader) -> Result<()> {
    let parsed = shader.parse()?;
    (0..shader.functions.len()).try_for_each(|function| lower::pixel_function(shader, &parsed, function).map(drop))
}
