//! Turns the tiff crate's errors into ours.

use tiff::TiffError;

use crate::Error;
use crate::formats::codec::CONVERT;

pub fn failed(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) => error.into(),
        TiffError::UnsupportedError(_) => Error::new(error).hint(CONVERT),
        _ => Error::new(error),
    }
}
