//! The bytes of an input, which many threads can read at once.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use positioned_io::{ReadAt, Size, SizeCursor};

use crate::files::{Snapshot, is_pipe};
use crate::pixels::{Buffer, Pool, resize};
use crate::{Error, Result};

/// A PNG's last chunk, and then another's signature: what `-o -` makes of several frames.
const PNG_AFTER_PNG: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82\x89PNG";

/// How much of a file's start tells its format.
pub const PROBE_BYTES: usize = 4096;

#[derive(Debug)]
pub struct Source {
    bytes: Bytes,
    /// Where the pixels that are decoded from it get their memory.
    pub pool: Pool,
}

/// A file, or the bytes that came down a pipe.
#[derive(Debug)]
enum Bytes {
    File(Snapshot),
    Memory(Vec<u8>),
}

impl Source {
    /// Opens a file; `-` is standard input. A pipe is read to its end, unless `check_start` refuses its first bytes.
    pub fn open(path: &Path, pool: &Pool, check_start: fn(&[u8]) -> Result<()>) -> Result<Self> {
        if !is_pipe(path) && path.is_dir() {
            let hint = format!("name the files in it, as in '{}'", path.join("*.exr").display());
            return Err(Error::new("this is a folder").hint(hint));
        }
        let bytes = match (!is_pipe(path)).then(|| File::open(path)).transpose()? {
            None => drain(io::stdin().lock(), check_start)?,
            Some(file) => match file.metadata()? {
                metadata if metadata.is_file() => Bytes::File(Snapshot::new(file, metadata)?),
                _ => drain(file, check_start)?,
            },
        };
        Ok(Self { bytes, pool: pool.clone() })
    }

    pub fn len(&self) -> u64 {
        match &self.bytes {
            Bytes::File(file) => file.len(),
            Bytes::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// Replaces the contents of `bytes` with `len` bytes from `offset`. A false length allocates nothing.
    pub fn read_into(&self, offset: u64, len: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
        self.check_holds(offset, len)?;
        resize(bytes, len as usize)?;
        self.read_exact_at(offset, bytes)
    }

    pub fn read(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(offset, len, &mut bytes).map(|()| bytes)
    }

    /// The first `len` bytes, or all if there are fewer.
    pub fn start(&self, len: usize) -> io::Result<Vec<u8>> {
        self.read(0, self.len().min(len as u64))
    }

    /// Reads `len` bytes from `offset` into memory that is aligned for any sample.
    pub fn read_buffer(&self, offset: u64, len: usize) -> Result<Buffer> {
        self.check_holds(offset, len as u64)?;
        let mut bytes = self.pool.buffer(len)?;
        self.read_exact_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    fn check_holds(&self, offset: u64, len: u64) -> io::Result<()> {
        if offset.saturating_add(len) > self.len() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }

    /// A reader from the start, for decoders that take a stream.
    pub fn stream(&self) -> BufReader<SizeCursor<&Self>> {
        BufReader::with_capacity(1 << 16, SizeCursor::new(self))
    }

    /// A hash of the very bytes that every read has given, and will give.
    pub fn digest(&self) -> Result<u128> {
        match &self.bytes {
            Bytes::File(file) => file.digest(),
            Bytes::Memory(bytes) => Ok(Snapshot::digest_of(bytes)),
        }
    }

    /// Fails if what has been read may be a mixture of two versions of the file.
    pub fn check_unchanged(&self) -> Result<()> {
        if let Bytes::File(file) = &self.bytes { file.check_unchanged() } else { Ok(()) }
    }
}

fn drain(mut pipe: impl Read, check_start: fn(&[u8]) -> Result<()>) -> Result<Bytes> {
    let mut bytes = Vec::new();
    pipe.by_ref().take(PROBE_BYTES as u64).read_to_end(&mut bytes)?;
    if bytes.is_empty() {
        return Err(Error::new("nothing came down the pipe").hint("check the command that feeds it"));
    }
    check_start(&bytes)?;
    pipe.read_to_end(&mut bytes)?;
    if memchr::memmem::find(&bytes, PNG_AFTER_PNG).is_some() {
        return Err(Error::new("the pipe holds several images").hint("pipe one, or give a shot as files"));
    }
    Ok(Bytes::Memory(bytes))
}

impl ReadAt for Source {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        match &self.bytes {
            Bytes::File(file) => file.read_at(offset, bytes),
            Bytes::Memory(memory) => memory.read_at(offset, bytes),
        }
    }
}

impl Size for &Source {
    fn size(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.len()))
    }
}
