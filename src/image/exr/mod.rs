//! OpenEXR. The exr crate supplies the codecs; the container is read here, so that parts are inflated only when
//! needed, on our own threads, and one part that cannot be read does not spoil the others.

mod attributes;
mod bands;
mod beauty;
mod chroma;
mod container;
mod contents;
mod decode;
mod feed;
mod layers;
mod read;
mod scratch;
mod tags;
mod write;
mod zip;

pub use bands::Scratch as FeedScratch;
pub use contents::{LayerInfo, contents};
pub use feed::Feed;
pub use read::{Origin, describe, note_meaning, read};
pub use write::{write, writing_need};

use exr::meta::attribute::SampleType;

use super::Sample;
use crate::Error;

const MAGIC: [u8; 4] = [0x76, 0x2f, 0x31, 0x01];

/// Bits of the version field.
mod flags {
    pub const VERSION: u32 = 2;
    pub const TILED: u32 = 1 << 9;
    pub const LONG_NAMES: u32 = 1 << 10;
    pub const DEEP: u32 = 1 << 11;
    pub const MULTIPART: u32 = 1 << 12;
}

impl From<exr::error::Error> for Error {
    fn from(error: exr::error::Error) -> Self {
        match error {
            exr::error::Error::NotSupported(_) => Self::new(error).hint(RECOMPRESS),
            _ => Self::new(error),
        }
    }
}

const RECOMPRESS: &str = "convert it first: oiiotool FILE -a --compression zip -o converted.exr";

/// The type that holds a channel's values; uint counts as its numeric value.
fn sample_of(stored: SampleType) -> Sample {
    if stored == SampleType::F16 { Sample::F16 } else { Sample::F32 }
}
