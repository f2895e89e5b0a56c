//! The constants of the format, and what we make of the exr crate's types.

use exr::meta::attribute::SampleType;

use crate::pixels::Sample;
use crate::{Error, ErrorKind};

pub const MAGIC: [u8; 4] = [0x76, 0x2f, 0x31, 0x01];

/// Bits of the version field.
pub mod flags {
    pub const VERSION: u32 = 2;
    pub const TILED: u32 = 1 << 9;
    pub const LONG_NAMES: u32 = 1 << 10;
    pub const DEEP: u32 = 1 << 11;
    pub const MULTIPART: u32 = 1 << 12;
}

impl From<exr::error::Error> for Error {
    fn from(error: exr::error::Error) -> Self {
        match error {
            exr::error::Error::NotSupported(_) => Self::of_kind(ErrorKind::Unsupported, error).hint(RECOMPRESS),
            _ => Self::new(error),
        }
    }
}

pub const RECOMPRESS: &str = "convert it first: oiiotool FILE -a --compression zip -o converted.exr";

/// The type that holds a channel's values; uint counts as its numeric value.
pub fn sample_of(stored: SampleType) -> Sample {
    if stored == SampleType::F16 { Sample::F16 } else { Sample::F32 }
}
