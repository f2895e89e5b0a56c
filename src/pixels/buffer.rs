//! Memory for pixels.
//!
//! Page faults on fresh memory cost as much as a tone map, so large buffers ask for huge pages and are
//! used again by later steps and frames.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;

use crate::memory::MemoryBudget;
use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;
/// Spare memory beyond this goes back to the system, oldest first.
const MAX_SPARE_BYTES: usize = 1 << 30;
const MAX_SPARE_BUFFERS: usize = 256;

/// Hands out buffers, and takes them back when they are dropped. Clones share it, and its memory goes with the last.
#[derive(Clone, Debug, Default)]
pub struct Pool(Arc<Mutex<Stock>>);

#[derive(Debug, Default)]
struct Stock {
    spare: VecDeque<MmapMut>,
    bytes_in_use: usize,
}

impl Stock {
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
    pool: Pool,
}

impl Buffer {
    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// Keeps only the first `len` bytes.
    pub fn truncated(mut self, len: usize) -> Self {
        self.len = self.len.min(len);
        self
    }
}

impl Pool {
    fn stock(&self) -> MutexGuard<'_, Stock> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the spare buffers back to the system.
    pub fn release_spare(&self) {
        self.stock().spare.clear();
    }

    pub fn buffer(&self, len: usize) -> Result<Buffer> {
        let capacity = if len >= HUGE_PAGE / 2 { len.next_multiple_of(HUGE_PAGE) } else { len.max(1) };
        let mut stock = self.stock();
        // A container kills a process that passes its limit, where this costs only the frame.
        if stock.bytes_in_use.saturating_add(capacity) as u64 > MemoryBudget::get().ceiling {
            return Err(no_room(capacity));
        }
        let memory = stock.take(capacity).map_or_else(|| map(capacity), Ok)?;
        stock.bytes_in_use += memory.len();
        stock.trim();
        Ok(Buffer { memory: Some(memory), len, pool: self.clone() })
    }
}

/// Fails, where `Vec::resize` would abort the process.
pub fn resize<T: Clone + Default>(items: &mut Vec<T>, len: usize) -> std::io::Result<()> {
    items.try_reserve(len.saturating_sub(items.len()))?;
    items.resize(len, T::default());
    Ok(())
}

/// Fails if there is no room for `len` bytes. A library that finds this out for itself aborts the process.
pub fn check_room(len: usize) -> Result<()> {
    /// Asking costs two system calls, which small blocks are not worth.
    const SURELY_FITS: usize = 4 << 20;
    if len <= SURELY_FITS { Ok(()) } else { map(len).map(drop) }
}

fn no_room(bytes: usize) -> Error {
    Error::out_of_memory(format_args!("a buffer of {} MB", bytes / 1_000_000))
}

fn map(capacity: usize) -> Result<MmapMut> {
    let memory = MmapMut::map_anon(capacity).map_err(|_| no_room(capacity))?;
    // Small neighbours would be joined into huge pages too, and their unused ends would then take memory.
    #[cfg(target_os = "linux")]
    if capacity >= HUGE_PAGE {
        let _ = memory.advise(memmap2::Advice::HugePage); // Only advice: kernels without huge pages refuse it.
    }
    Ok(memory)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(memory) = self.memory.take() else { return };
        let mut stock = self.pool.stock();
        stock.bytes_in_use -= memory.len();
        stock.spare.push_back(memory);
        stock.trim();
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
