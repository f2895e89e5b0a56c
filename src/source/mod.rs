//! The inputs of a frame: which layers of which files they are, and decoding them whole or as their rows are needed.

mod bound;
mod decode;
mod frame;
mod stored;

pub use bound::Sources;
pub use frame::{EVERY_LAYER, Frame, every_layer};
