//! A file that gives the same bytes at every read, or fails, though a renderer may be rewriting it.
//!
//! Each block's hash is noted when it is first read, and checked when it is read again. The file's digest is made of
//! those same hashes, so it vouches for what was decoded, and the file is not read a second time for it.

use std::fs::{File, Metadata};
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use positioned_io::{RandomAccessFile, ReadAt};
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{Error, Result};

const BLOCK: usize = 4096;
/// So many blocks are read at a time when only their hashes are wanted.
const BLOCKS_PER_READ: usize = 32;
/// A write this soon after the last may leave the file's time as it was. FAT's clock is the coarsest.
const CLOCK_TICK: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Snapshot {
    file: File,
    /// The same file. On Windows, a plain `File` would be mapped anew for each read.
    reader: RandomAccessFile,
    opened: Metadata,
    /// Whether it had been written just before it was opened.
    is_fresh: bool,
    /// Each block's hash, or 0 while it is unread.
    hashes: Vec<AtomicU64>,
}

impl Snapshot {
    pub fn new(file: File, opened: Metadata) -> Result<Self> {
        let hashes = bytemuck::allocation::try_zeroed_vec(opened.len().div_ceil(BLOCK as u64) as usize)
            .map_err(|()| Error::out_of_memory("a file of this size"))?;
        let is_fresh = opened.modified().is_ok_and(|time| time > SystemTime::now() - CLOCK_TICK);
        Ok(Self { reader: RandomAccessFile::try_new(file.try_clone()?)?, file, opened, is_fresh, hashes })
    }

    pub fn len(&self) -> u64 {
        self.opened.len()
    }

    /// Fills `bytes` from the block `first` on. They must end where a block or the file does.
    fn read_blocks(&self, first: usize, bytes: &mut [u8]) -> io::Result<()> {
        let changed = || io::Error::other(Error::changed());
        let is_shrunk = |error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof;
        (self.reader.read_exact_at((first * BLOCK) as u64, bytes))
            .map_err(|error| if is_shrunk(&error) { changed() } else { error })?;
        let agrees = |(block, known): (&[u8], &AtomicU64)| {
            let hash = hash_of(block);
            known.compare_exchange(0, hash, Ordering::Relaxed, Ordering::Relaxed).err().is_none_or(|old| old == hash)
        };
        if bytes.chunks(BLOCK).zip(&self.hashes[first..]).all(agrees) { Ok(()) } else { Err(changed()) }
    }

    /// Reads, on all threads, each run of blocks in which one `is_wanted` by its hash so far.
    fn read_where(&self, is_wanted: fn(u64) -> bool) -> Result<()> {
        let runs = self.hashes.par_chunks(BLOCKS_PER_READ).enumerate().with_min_len(8);
        let runs = runs.filter(|(_, run)| run.iter().any(|hash| is_wanted(hash.load(Ordering::Relaxed))));
        Ok(runs.try_for_each_init(Vec::new, |bytes, (run, _)| {
            let first = run * BLOCKS_PER_READ;
            bytes.resize((BLOCKS_PER_READ * BLOCK).min(self.len() as usize - first * BLOCK), 0);
            self.read_blocks(first, bytes)
        })?)
    }

    pub fn digest(&self) -> Result<u128> {
        self.read_where(|hash| hash == 0)?;
        Ok(combined(self.hashes.iter().map(|hash| hash.load(Ordering::Relaxed))))
    }

    /// The digest that a file of these bytes has.
    pub fn digest_of(bytes: &[u8]) -> u128 {
        combined(bytes.chunks(BLOCK).map(hash_of))
    }

    /// Fails if the blocks that have been read are not what the file now holds. They are read again only if its times
    /// leave any doubt.
    pub fn check_unchanged(&self) -> Result<()> {
        let now = self.file.metadata()?;
        if now.len() != self.len() {
            return Err(Error::changed());
        }
        if self.is_fresh || last_change(&now) != last_change(&self.opened) {
            self.read_where(|hash| hash != 0)?;
        }
        Ok(())
    }
}

impl ReadAt for Snapshot {
    /// Reads whole blocks straight into `bytes` if it can, and otherwise a part of one.
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        let left = self.len().saturating_sub(offset) as usize;
        let (first, skipped, wanted) = (offset as usize / BLOCK, offset as usize % BLOCK, bytes.len().min(left));
        if wanted == 0 {
            return Ok(0);
        }
        if skipped == 0 && wanted >= BLOCK {
            let len = wanted / BLOCK * BLOCK;
            return self.read_blocks(first, &mut bytes[..len]).map(|()| len);
        }
        let block = &mut [0; BLOCK][..BLOCK.min(skipped + left)];
        self.read_blocks(first, block)?;
        let len = wanted.min(block.len() - skipped);
        bytes[..len].copy_from_slice(&block[skipped..][..len]);
        Ok(len)
    }
}

fn hash_of(block: &[u8]) -> u64 {
    xxh3_64(block).max(1)
}

fn combined(hashes: impl Iterator<Item = u64>) -> u128 {
    let mut hasher = Xxh3::new();
    hashes.for_each(|hash| hasher.update(&hash.to_le_bytes()));
    hasher.digest128()
}

/// The inode's time of change, which a program cannot set back as it can the time of modification.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> impl PartialEq {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> impl PartialEq {
    metadata.modified().ok()
}

#[cfg(test)]
mod tests {
    use positioned_io::WriteAt;

    use super::*;

    fn snapshot(bytes: &[u8]) -> (File, Snapshot) {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all_at(0, bytes).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let snapshot = Snapshot::new(file.try_clone().unwrap(), file.metadata().unwrap()).unwrap();
        (file, snapshot)
    }

    #[test]
    fn any_read_gives_the_files_bytes() {
        let mut random = fastrand::Rng::with_seed(7);
        for len in [1, BLOCK - 1, BLOCK, 3 * BLOCK + 5, 70 * BLOCK] {
            let bytes: Vec<u8> = (0..len).map(|_| random.u8(..)).collect();
            let (_, snapshot) = snapshot(&bytes);
            for _ in 0..20 {
                let start = random.usize(..len);
                let mut read = vec![0; random.usize(..=len - start)];
                snapshot.read_exact_at(start as u64, &mut read).unwrap();
                assert!(read == bytes[start..][..read.len()]);
            }
            assert_eq!(snapshot.digest(), Ok(Snapshot::digest_of(&bytes)));
        }
    }

    #[test]
    fn the_digest_is_of_what_was_read_and_a_rewrite_is_noticed() {
        const RUN: usize = BLOCKS_PER_READ * BLOCK;
        let (mut file, snapshot) = snapshot(&[1; 2 * RUN]);
        snapshot.read_exact_at(0, &mut [0; 9]).unwrap();
        // The inode's clock must move on.
        std::thread::sleep(Duration::from_millis(20));
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(snapshot.check_unchanged(), Ok(()));
        file.write_all_at(0, &[2; 2 * RUN]).unwrap();
        snapshot.read_exact_at(RUN as u64, &mut [0; 9]).unwrap();
        assert_eq!(snapshot.digest(), Ok(Snapshot::digest_of(&[[1; RUN], [2; RUN]].concat())));
        assert_eq!(snapshot.check_unchanged(), Err(Error::changed()));
        assert_eq!(Error::from(snapshot.read_exact_at(0, &mut [0; 9]).unwrap_err()), Error::changed());
    }
}
