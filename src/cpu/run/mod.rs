//! Runs a plan's programs.

mod band;
mod compile;
mod engine;
mod gather;
mod interpret;
mod job;
mod load;
mod pattern;
mod remap;
mod schedule;
mod share;
mod strip;
mod view;

pub use compile::check;
pub use engine::Engine;
pub use schedule::{can_stream, need};
