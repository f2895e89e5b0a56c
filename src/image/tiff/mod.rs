//! TIFF.

mod bands;
mod patched;
mod read;
mod samples;
mod write;

pub use read::{read, size};
pub use write::write;

use tiff::TiffError;

use super::reader::CONVERT;
use crate::Error;

fn failed(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) => error.into(),
        TiffError::UnsupportedError(_) => Error::new(error).hint(CONVERT),
        _ => Error::new(error),
    }
}
