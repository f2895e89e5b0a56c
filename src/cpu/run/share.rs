//! Shares a frame's rows among threads.
//!
//! A thread that jumps to other rows must fill its rings again, so each works down one long stretch. A thread with
//! nothing left takes the lower half of the longest stretch that remains.

use std::sync::{Mutex, PoisonError};

#[derive(Default)]
struct Stretch<'a> {
    top: usize,
    bytes: &'a mut [u8],
}

pub struct Rows<'a> {
    /// One for each thread.
    stretches: Mutex<Vec<Stretch<'a>>>,
    row_bytes: usize,
    band_rows: usize,
    /// Taking fewer rows than this from another thread would cost more than it saves.
    fewest: usize,
}

impl<'a> Rows<'a> {
    pub fn new(bytes: &'a mut [u8], row_bytes: usize, threads: usize, band_rows: usize, fewest: usize) -> Self {
        let mut stretches: Vec<Stretch> = (0..threads).map(|_| Stretch::default()).collect();
        stretches[0].bytes = bytes;
        Self { stretches: Mutex::new(stretches), row_bytes, band_rows, fewest }
    }

    /// The next band for a thread: its first row and its bytes.
    pub fn next(&self, thread: usize) -> Option<(usize, &'a mut [u8])> {
        let mut stretches = self.stretches.lock().unwrap_or_else(PoisonError::into_inner);
        if stretches[thread].bytes.is_empty() {
            let longest = stretches.iter_mut().max_by_key(|stretch| stretch.bytes.len())?;
            let kept = (longest.bytes.len() / self.row_bytes / 2).next_multiple_of(self.band_rows);
            if longest.bytes.len() / self.row_bytes < kept + self.fewest {
                return None;
            }
            stretches[thread] =
                Stretch { top: longest.top + kept, bytes: longest.bytes.split_off_mut(kept * self.row_bytes..)? };
        }
        let Stretch { top, bytes } = &mut stretches[thread];
        *top += self.band_rows;
        Some((*top - self.band_rows, bytes.split_off_mut(..bytes.len().min(self.band_rows * self.row_bytes))?))
    }

    /// Leaves nothing for any thread to do.
    pub fn abandon(&self) {
        self.stretches
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter_mut()
            .for_each(|stretch| *stretch = Stretch::default());
    }
}
