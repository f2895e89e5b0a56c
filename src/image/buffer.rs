//! Memory for pixels.
//!
//! Page faults on fresh memory cost as much as a tone map, so large buffers ask for huge pages and are
//! used again by later steps and frames.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use memmap2::MmapMut;

use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;
/// Spare memory beyond this goes back to the system, oldest first.
const MAX_SPARE_BYTES: usize = 1 << 30;
const MAX_SPARE_BUFFERS: usize = 256;

static SPARE: Mutex<VecDeque<MmapMut>> = Mutex::new(VecDeque::new());

/// Page-aligned bytes, which start out holding whatever they last held.
#[derive(Debug)]
pub struct Buffer {
    /// `None` only while dropping.
    memory: Option<MmapMut>,
    len: usize,
}

impl Buffer {
    pub fn new(len: usize) -> Result<Self> {
        let capacity = if len >= HUGE_PAGE / 2 { len.next_multiple_of(HUGE_PAGE) } else { len.max(1) };
        let memory = take_spare(capacity).map_or_else(|| map(capacity), Ok)?;
        Ok(Self { memory: Some(memory), len })
    }
}

/// Fails, where `Vec::resize` would abort the process.
pub fn resize(bytes: &mut Vec<u8>, len: usize) -> std::io::Result<()> {
    bytes.try_reserve(len.saturating_sub(bytes.len()))?;
    bytes.resize(len, 0);
    Ok(())
}

/// Fails if there is no room for `len` bytes. A library that finds this out for itself aborts the process.
pub fn check_room(len: usize) -> Result<()> {
    /// Asking costs two system calls, which small blocks are not worth.
    const SURELY_FITS: usize = 16 << 20;
    if len <= SURELY_FITS { Ok(()) } else { map(len).map(drop) }
}

/// Has glibc keep what one frame's encoder frees for the next, rather than fault it in again. Its thresholds for giving
/// memory back rise with the largest block that has been freed: see mallopt(3).
pub fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
}

/// Gives the spare buffers back to the system.
pub fn release_spare() {
    SPARE.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

/// The smallest spare buffer that is large enough and at most half wasted.
fn take_spare(capacity: usize) -> Option<MmapMut> {
    let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
    let fitting =
        spare.iter().enumerate().filter(|(_, memory)| (capacity..=capacity.saturating_mul(2)).contains(&memory.len()));
    let (index, _) = fitting.min_by_key(|(_, memory)| memory.len())?;
    spare.remove(index)
}

fn map(capacity: usize) -> Result<MmapMut> {
    let memory = MmapMut::map_anon(capacity).map_err(|_| {
        Error::new(format!("out of memory for a buffer of {} MB", capacity / 1_000_000))
            .hint("use fewer --threads, a smaller image or a machine with more memory")
    })?;
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage); // Only advice: kernels without huge pages refuse it.
    Ok(memory)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        spare.extend(self.memory.take());
        while spare.len() > MAX_SPARE_BUFFERS
            || spare.iter().map(|memory| memory.len()).sum::<usize>() > MAX_SPARE_BYTES
        {
            spare.pop_front();
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.memory.as_ref().map_or(&[], |memory| &memory[..self.len])
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.memory.as_mut().map_or(&mut [], |memory| &mut memory[..self.len])
    }
}
