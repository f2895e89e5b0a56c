//! Shares a frame's rows among threads.
//!
//! A thread that jumps to other rows must fill its rings again, so each works down one long stretch. A thread with
//! nothing left takes the lower half of the longest stretch that remains.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Some rows, and their bytes in each of the images that are being written.
#[derive(Default)]
pub struct Stretch<'a> {
    pub rows: Range<usize>,
    pub bytes: Vec<&'a mut [u8]>,
}

impl Stretch<'_> {
    /// Takes the first so many rows off.
    fn take(&mut self, count: usize) -> Self {
        let (len, top) = (self.rows.len(), self.rows.start);
        let bytes =
            self.bytes.iter_mut().map(|bytes| bytes.split_off_mut(..bytes.len() / len * count).expect("it is a part"));
        let bytes = bytes.collect();
        self.rows.start += count;
        Self { rows: top..top + count, bytes }
    }
}

pub struct Rows<'a> {
    /// One for each thread.
    stretches: Mutex<Vec<Stretch<'a>>>,
    band_rows: usize,
    /// Taking fewer rows than this from another thread would cost more than it saves.
    fewest: usize,
}

impl<'a> Rows<'a> {
    pub fn new(whole: Stretch<'a>, threads: usize, band_rows: usize, fewest: usize) -> Self {
        let stretches = [whole].into_iter().chain((1..threads).map(|_| Stretch::default())).collect();
        Self { stretches: Mutex::new(stretches), band_rows, fewest }
    }

    /// The next band for a thread.
    pub fn next(&self, thread: usize) -> Option<Stretch<'a>> {
        let mut stretches = self.stretches.lock().unwrap_or_else(PoisonError::into_inner);
        if stretches[thread].rows.is_empty() {
            let longest = stretches.iter_mut().max_by_key(|stretch| stretch.rows.len())?;
            let kept = (longest.rows.len() / 2).next_multiple_of(self.band_rows);
            if longest.rows.len() < kept + self.fewest {
                return None;
            }
            let upper = longest.take(kept);
            stretches[thread] = std::mem::replace(longest, upper);
        }
        let own = &mut stretches[thread];
        Some(own.take(self.band_rows.min(own.rows.len())))
    }

    /// Leaves nothing for any thread to do.
    pub fn abandon(&self) {
        self.stretches.lock().unwrap_or_else(PoisonError::into_inner).fill_with(Stretch::default);
    }
}
