//! Runs a plan's WGSL with SIMD on all cores, with no driver. It knows no effect by name.
//!
//! Each function of a step goes through
//! - [`lower`]: naga IR to scalar operations, with calls inlined, constants folded and common work shared;
//! - [`optimize`]: dead code dropped and multiply-adds fused;
//! - [`assemble`]: registers and jumps;
//! - [`run`]: one operation at a time over a strip of pixels, and bands of rows through several steps.

mod assemble;
mod ir;
mod lower;
mod math;
mod op;
mod optimize;
mod program;
mod run;
mod simplify;
mod varyings;

pub use run::Engine;
pub use varyings::Varyings;

use crate::Result;
use crate::shader::{Parsed, Shader};
use program::Program;

/// Pixels in a strip. Enough to hide the cost of choosing each operation, few enough for the registers to stay in L1.
const LANES: usize = 128;

/// One bit for each lane.
type Mask = u128;

fn compile(shader: &Shader, parsed: &Parsed, function: usize) -> Result<Program> {
    let mut code = lower::pixel_function(shader, parsed, function)?;
    optimize::optimize(&mut code);
    Ok(assemble::assemble(code))
}

/// Says by name what, if anything, in a shader the engine cannot run.
pub fn check(shader: &Shader) -> Result<()> {
    let parsed = shader.parse("")?;
    (0..shader.functions.len()).try_for_each(|function| lower::pixel_function(shader, &parsed, function).map(drop))
}
