//! Reads users' text files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// The most bytes in a chain or shader file.
pub const MAX_SOURCE_BYTES: u64 = 1 << 20;

/// Reads a text file of at most `limit` bytes, in the encoding that its byte-order mark names, else UTF-8.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    let file = File::open(path)?;
    let too_large =
        || Error::new(format!("the file is over the limit of {} MiB", limit >> 20)).hint("is it the right file?");
    if file.metadata()?.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
