//! The pixel buffer that readers, devices and writers share.

use rayon::prelude::*;

use super::buffer::Pool;
use super::layout::Layout;
use super::{Buffer, Rect, Sample, Size};
use crate::{Error, Result};

/// Rows handed to a thread at a time: enough to hide the cost of handing them over.
const ROWS_PER_TASK: usize = 16;

/// Rows from the top down, each holding one *line* per channel: all of its red, then its green, and so on.
///
/// That is OpenEXR's order, and the one that SIMD code wants.
#[derive(Debug)]
pub struct Pixels {
    layout: Layout,
    buffer: Buffer,
}

impl Pixels {
    /// A buffer with arbitrary contents, for the caller to fill.
    pub fn allocate(pool: &Pool, layout: Layout) -> Result<Self> {
        let len = layout.row_bytes().checked_mul(layout.size.height);
        let len = len.ok_or_else(|| Error::new(format!("{} does not fit in memory", layout.size)))?;
        Ok(Self { layout, buffer: pool.buffer(len)? })
    }

    /// Fills every row, on all threads.
    pub fn from_rows(pool: &Pool, layout: Layout, fill: impl Fn(usize, &mut [u8]) + Sync) -> Result<Self> {
        let mut pixels = Self::allocate(pool, layout)?;
        pixels.rows_mut().enumerate().for_each(|(y, row)| fill(y, row));
        Ok(pixels)
    }

    /// Takes whole pixels one after another, each of `stored_channels` samples.
    pub fn from_interleaved(pool: &Pool, layout: Layout, stored: &[u8], stored_channels: usize) -> Result<Self> {
        let row_bytes = layout.line_bytes() * stored_channels;
        Self::from_rows(pool, layout, |y, row| {
            super::interleave::separate(layout, &stored[y * row_bytes..][..row_bytes], stored_channels, row)
        })
    }

    /// A copy in which `change` has been given each colour value with its channel. Alpha is kept.
    pub fn mapped(&self, sample: Sample, change: impl Fn(usize, f32) -> f32 + Sync) -> Result<Self> {
        let width = self.size().width;
        Self::from_rows(self.pool(), Layout { sample, ..self.layout }, |y, row| {
            let mut values = vec![0.0; width * self.layout.channels];
            self.layout.sample.load(self.row(y), &mut values);
            for (channel, line) in values.chunks_exact_mut(width).take(3).enumerate() {
                line.iter_mut().for_each(|value| *value = change(channel, *value));
            }
            sample.store(&values, row);
        })
    }

    /// A float copy whose RGB `change` makes, a row at a time, from whole pixels of the first `colour_channels`.
    /// A channel after those is alpha, and is kept.
    pub fn recoloured(&self, colour_channels: usize, change: impl Fn(&[f32], &mut [f32]) + Sync) -> Result<Self> {
        let (width, channels) = (self.size().width, 3 + usize::from(self.layout.channels > colour_channels));
        Self::from_rows(self.pool(), Layout { size: self.size(), channels, sample: Sample::F32 }, |y, row| {
            let mut lines = vec![0.0; width * self.layout.channels];
            self.layout.sample.load(self.row(y), &mut lines);
            let (colour, alpha) = lines.split_at(colour_channels * width);
            let stored: Vec<f32> = (0..width).flat_map(|x| colour[x..].iter().step_by(width).copied()).collect();
            let mut rgb = vec![0.0; 3 * width];
            change(&stored, &mut rgb);
            let (colour, new_alpha) = row.split_at_mut(3 * width * Sample::F32.bytes());
            let layout = Layout { size: self.size(), channels: 3, sample: Sample::F32 };
            super::interleave::separate(layout, bytemuck::cast_slice(&rgb), 3, colour);
            new_alpha.copy_from_slice(bytemuck::cast_slice(alpha));
        })
    }

    /// The pool that it came from, which pixels made from it use too.
    pub fn pool(&self) -> &Pool {
        self.buffer.pool()
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn size(&self) -> Size {
        self.layout.size
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.buffer
    }

    pub fn row(&self, y: usize) -> &[u8] {
        &self.buffer[y * self.layout.row_bytes()..][..self.layout.row_bytes()]
    }

    pub fn line(&self, y: usize, channel: usize) -> &[u8] {
        &self.row(y)[channel * self.layout.line_bytes()..][..self.layout.line_bytes()]
    }

    /// Red, green, blue and alpha of one row, as four lines of floats.
    pub fn rgba_lines(&self, y: usize) -> [Vec<f32>; 4] {
        std::array::from_fn(|role| {
            let mut values = vec![f32::from(role == 3); self.size().width];
            if let Some(channel) = self.layout.channel_for(role) {
                self.layout.sample.load(self.line(y, channel), &mut values);
            }
            values
        })
    }

    pub fn rows_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [u8]> {
        self.buffer.par_chunks_exact_mut(self.layout.row_bytes()).with_min_len(ROWS_PER_TASK)
    }

    /// Whether there is no alpha, or only alpha of exactly 1.
    pub fn is_opaque(&self) -> bool {
        if self.layout.channels < 4 {
            return true;
        }
        (0..self.size().height)
            .into_par_iter()
            .with_min_len(4 * ROWS_PER_TASK)
            .all(|y| self.layout.sample.is_all_ones(self.line(y, 3)))
    }

    /// Copies `window` out, adding alpha if `channels` asks for it. Whatever lies beyond the edges is zero.
    pub fn cut(&self, window: Rect, channels: usize) -> Result<Self> {
        let (layout, bytes) = (Layout { size: window.size, channels, ..self.layout }, self.layout.sample.bytes());
        let Size { width, height } = self.size();
        let (left, right) = (window.x.max(0), window.right().min(width as i64));
        Self::from_rows(self.pool(), layout, |y, row| {
            row.fill(0);
            let y = y as i64 + window.y;
            if left >= right || !(0..height as i64).contains(&y) {
                return;
            }
            for (role, line) in row.chunks_exact_mut(layout.line_bytes()).enumerate() {
                let to = &mut line[(left - window.x) as usize * bytes..(right - window.x) as usize * bytes];
                if let Some(channel) = self.layout.channel_for(role) {
                    to.copy_from_slice(&self.line(y as usize, channel)[left as usize * bytes..][..to.len()]);
                } else if role == 3 {
                    layout.sample.fill(to, 1.0);
                }
            }
        })
    }
}
