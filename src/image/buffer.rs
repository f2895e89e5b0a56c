//! Memory for pixels.
//!
//! Page faults on fresh memory cost as much as a tone map, so large buffers ask for huge pages and are
//! used again by later steps and frames.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;

use crate::memory::MemoryBudget;
use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;
/// Spare memory beyond this goes back to the system, oldest first.
const MAX_SPARE_BYTES: usize = 1 << 30;
const MAX_SPARE_BUFFERS: usize = 256;

static POOL: Mutex<Pool> = Mutex::new(Pool { spare: VecDeque::new(), bytes_in_use: 0 });

struct Pool {
    spare: VecDeque<MmapMut>,
    bytes_in_use: usize,
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// The smallest spare buffer that is large enough and at most a fifth wasted.
    fn take(&mut self, capacity: usize) -> Option<MmapMut> {
        let fits = |memory: &MmapMut| (capacity..=capacity.saturating_add(capacity / 4)).contains(&memory.len());
        let fitting = self.spare.iter().enumerate().filter(|(_, memory)| fits(memory));
        let (index, _) = fitting.min_by_key(|(_, memory)| memory.len())?;
        self.spare.remove(index)
    }

    /// Spare buffers are kept only while all buffers take under half the budget, since encoders need the rest.
    fn trim(&mut self) {
        let room = (MemoryBudget::get().for_frames() as usize / 2).saturating_sub(self.bytes_in_use);
        while self.spare.len() > MAX_SPARE_BUFFERS
            || self.spare.iter().map(|memory| memory.len()).sum::<usize>() > room.min(MAX_SPARE_BYTES)
        {
            self.spare.pop_front();
        }
    }
}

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
        let mut pool = pool();
        // A container kills a process that passes its limit, where this costs only the frame.
        if pool.bytes_in_use.saturating_add(capacity) as u64 > MemoryBudget::get().ceiling {
            return Err(no_room(capacity));
        }
        let memory = pool.take(capacity).map_or_else(|| map(capacity), Ok)?;
        pool.bytes_in_use += memory.len();
        pool.trim();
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
    pool().spare.clear();
}

fn no_room(bytes: usize) -> Error {
    Error::out_of_memory(format_args!("a buffer of {} MB", bytes / 1_000_000))
}

fn map(capacity: usize) -> Result<MmapMut> {
    let memory = MmapMut::map_anon(capacity).map_err(|_| no_room(capacity))?;
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage); // Only advice: kernels without huge pages refuse it.
    Ok(memory)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(memory) = self.memory.take() else { return };
        let mut pool = pool();
        pool.bytes_in_use -= memory.len();
        pool.spare.push_back(memory);
        pool.trim();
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
