//! The shape of a pixel buffer.

use super::{Sample, Size};

/// The size of a pixel buffer, and what each pixel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: Size,
    /// 1 for a value that reads as grey, 2 for a pair whose third is 0, 3 for RGB, and 4 with alpha.
    pub channels: usize,
    pub sample: Sample,
}

impl Layout {
    /// The bytes of one channel of one row.
    pub fn line_bytes(self) -> usize {
        self.size.width * self.sample.bytes()
    }

    pub fn row_bytes(self) -> usize {
        self.line_bytes() * self.channels
    }

    /// The channel that stands for red, green, blue or alpha, counted from 0. Missing colour is 0, and missing alpha 1.
    pub fn channel_for(self, role: usize) -> Option<usize> {
        if self.channels == 1 && role < 3 { Some(0) } else { (role < self.channels).then_some(role) }
    }

    pub fn bytes(self) -> u64 {
        self.size.area().saturating_mul((self.channels * self.sample.bytes()) as u64)
    }
}
