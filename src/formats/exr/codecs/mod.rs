//! The codecs that renderers use most. The exr crate has the others, and does all compressing but ZIP's.

mod dct;
mod dwa;
mod dwa_rules;
mod huffman;
mod piz;
mod wavelet;
mod zip;

pub use dwa::DwaDecoder;
pub use piz::PizDecoder;
pub use zip::{Deflater, Inflater};
