//! The mark in an output that lets `--resume` trust it.
//!
//! Version 1 is the text `postfx-stamp-1:<recipe>:<checksum>`, in whatever field the format has for text. The recipe,
//! 32 hex digits, is a hash of all that went into the file. The checksum, 16 hex digits, is the XXH3-64 of the file
//! without those digits and the four bytes after them, where a PNG keeps the chunk's own CRC.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use memchr::memmem;
use xxhash_rust::xxh3::Xxh3;

use super::encoded::Piece;

const CHECKSUM_DIGITS: usize = 16;
const UNCHECKED_BYTES: usize = CHECKSUM_DIGITS + 4;
/// Files are read in pieces of this size, so that checking one takes no memory to speak of.
const READ_BYTES: usize = 1 << 17;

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
    pub fn unsealed(self) -> String {
        self.prefix() + &"0".repeat(CHECKSUM_DIGITS)
    }

    /// Where the checksum's digits start.
    fn find(self, bytes: &[u8]) -> Option<usize> {
        let prefix = self.prefix();
        memmem::find(bytes, prefix.as_bytes()).map(|start| start + prefix.len())
    }

    /// Fills in the checksum of a file in memory. Every writer puts the stamp in its first piece.
    pub fn seal(self, pieces: &mut [Piece]) {
        let digits = self.find(&pieces[0]).expect("the writer embedded the stamp");
        let mut checksum = Checksum::without(digits);
        pieces.iter().for_each(|piece| checksum.update(piece));
        pieces[0][digits..][..CHECKSUM_DIGITS].copy_from_slice(checksum.text().as_bytes());
    }

    /// Fills in the checksum of a file that has been written, by reading it back.
    pub fn seal_file(self, file: &mut (impl Read + Write + Seek)) -> io::Result<()> {
        let checksum = seek_to_checksum(&[self], file)?.expect("the writer embedded the stamp");
        file.write_all(checksum.as_bytes())
    }

    /// Whether the file bears one of these stamps and is, byte for byte, what was written.
    pub fn any_vouches(stamps: &[Self], path: &Path) -> bool {
        let vouches = || {
            let (mut file, mut stated) = (File::open(path)?, [0; CHECKSUM_DIGITS]);
            let found = seek_to_checksum(stamps, &mut file)?;
            file.read_exact(&mut stated).map(|()| found.is_some_and(|found| found.as_bytes() == stated))
        };
        path.is_file() && vouches().unwrap_or(false)
    }
}

/// Gives the checksum that a file should have, and seeks to its digits. `None` if it bears none of the stamps.
fn seek_to_checksum(stamps: &[Stamp], file: &mut (impl Read + Seek)) -> io::Result<Option<String>> {
    let (mut start, mut bytes) = (0, Vec::with_capacity(READ_BYTES));
    let digits = loop {
        bytes.clear();
        file.seek(SeekFrom::Start(start as u64))?;
        file.take(READ_BYTES as u64).read_to_end(&mut bytes)?;
        match stamps.iter().find_map(|stamp| stamp.find(&bytes)) {
            Some(digits) => break start + digits,
            None if bytes.len() < READ_BYTES => return Ok(None),
            // The reads overlap, so that no stamp is cut in two.
            None => start += READ_BYTES - stamps[0].prefix().len(),
        }
    };
    let mut checksum = Checksum::without(digits);
    file.rewind()?;
    io::copy(&mut BufReader::with_capacity(READ_BYTES, &mut *file), &mut checksum)?;
    file.seek(SeekFrom::Start(digits as u64))?;
    Ok(Some(checksum.text()))
}

/// Hashes a file's bytes in order, but for those that hold the checksum itself.
struct Checksum {
    hasher: Xxh3,
    position: usize,
    digits: usize,
}

impl Checksum {
    fn without(digits: usize) -> Self {
        Self { hasher: Xxh3::new(), position: 0, digits }
    }

    fn update(&mut self, bytes: &[u8]) {
        let [start, end] =
            [self.digits, self.digits + UNCHECKED_BYTES].map(|at| at.saturating_sub(self.position).min(bytes.len()));
        self.hasher.update(&bytes[..start]);
        self.hasher.update(&bytes[end..]);
        self.position += bytes.len();
    }

    fn text(&self) -> String {
        format!("{:016x}", self.hasher.digest())
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
