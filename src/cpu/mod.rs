//! Runs a plan's WGSL with SIMD on all cores, with no driver. It knows no effect by name.
//!
//! Each function of a step goes through
//! - [`lower`]: naga IR to scalar operations, with calls inlined, constants folded and common work shared;
//! - [`optimize`]: dead code dropped, pairs of operations fused, and curves of one texel made into tables;
//! - [`assemble`]: registers and jumps;
//! - [`run`]: one operation at a time over a strip of pixels, and bands of rows through several steps.
//!
//! A step that is a [`network`] has no WGSL, and takes its turn among the bands.

mod assemble;
mod cost;
mod curve;
mod ir;
mod lanes;
mod lives;
mod lower;
mod math;
mod network;
mod op;
mod optimize;
mod program;
mod run;
mod simplify;
mod tabulate;
#[cfg(test)]
mod testing;

pub use lower::{Component, Varyings};
pub use run::{Engine, can_stream, check, need};
