//! Convolutional networks: [`winograd`] computes a layer's tiles, and [`runner`] streams the layers' rows through rings.

mod ring;
mod runner;
mod winograd;

pub use runner::{CompiledNetwork, Runner, schedule, scratch_bytes};
