//! The mark in an output that lets `--resume` trust it.
//!
//! Version 1 is the text `postfx-stamp-1:<recipe>:<checksum>`, in whatever field the format has for text. The recipe,
//! 32 hex digits, is a hash of all that went into the file. The checksum, 16 hex digits, is the XXH3-64 of the file
//! without those digits and the four bytes after them, where a PNG keeps the chunk's own CRC.

use std::path::Path;

use memchr::memmem;
use xxhash_rust::xxh3::Xxh3;

use super::{Encoded, FileFormat, png};

const CHECKSUM_DIGITS: usize = 16;
const UNCHECKED_BYTES: usize = CHECKSUM_DIGITS + 4;

/// A hash of everything that decides an output's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(pub u128);

impl Stamp {
    /// The stamp of the same recipe for a frame that had warnings, which `--strict` must not take as done.
    #[must_use]
    pub fn with_warnings(self) -> Self {
        Self(!self.0)
    }

    fn prefix(self) -> String {
        format!("postfx-stamp-1:{:032x}:", self.0)
    }

    /// The text for a writer to embed, with its checksum still blank.
    pub(super) fn unsealed(self) -> String {
        self.prefix() + &"0".repeat(CHECKSUM_DIGITS)
    }

    /// Where the checksum's digits start.
    fn find(self, bytes: &[u8]) -> Option<usize> {
        let prefix = self.prefix();
        memmem::find(bytes, prefix.as_bytes()).map(|start| start + prefix.len())
    }

    /// Fills in the checksum. Every writer puts the stamp in its first piece.
    pub(super) fn seal(self, file: &mut Encoded, format: FileFormat) {
        let (first, rest) = file.0.split_first_mut().expect("a file has bytes");
        let digits = self.find(first).expect("the writer embedded the stamp");
        let checksum = checksum(first, digits, rest);
        first[digits..][..CHECKSUM_DIGITS].copy_from_slice(checksum.as_bytes());
        if format == FileFormat::Png {
            png::renew_stamp_crc(first, digits - self.prefix().len()..digits + CHECKSUM_DIGITS);
        }
    }

    /// Whether the file bears one of these stamps and is, byte for byte, what was written.
    pub fn any_vouches(stamps: &[Self], path: &Path) -> bool {
        let Some(bytes) = path.is_file().then(|| std::fs::read(path).ok()).flatten() else { return false };
        let digits = stamps.iter().find_map(|stamp| stamp.find(&bytes));
        digits.is_some_and(|digits| bytes[digits..].starts_with(checksum(&bytes, digits, &[]).as_bytes()))
    }
}

fn checksum(first: &[u8], digits: usize, rest: &[Vec<u8>]) -> String {
    let mut hasher = Xxh3::new();
    hasher.update(&first[..digits]);
    hasher.update(first.get(digits + UNCHECKED_BYTES..).unwrap_or_default());
    rest.iter().for_each(|piece| hasher.update(piece));
    format!("{:016x}", hasher.digest())
}
