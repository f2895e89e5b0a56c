//! The inputs of a frame: which layers of which files they are, and decoding them whole or as their rows are needed.

mod bound;
mod decode;
mod frame;
mod layers;
mod stored;

pub use bound::Sources;
pub use frame::{EVERY_LAYER, Frame, every_layer};
pub use layers::Layers;
