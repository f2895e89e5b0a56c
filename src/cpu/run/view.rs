//! Rows of an image, whole or in a ring, to read from and to write to.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, u32x16};

use crate::cpu::LANES;
use crate::cpu::op::Register;
use crate::image::{Layout, Pixels};

/// Gathers index samples with 32 bits.
pub const MAX_PIXELS: u64 = 1 << 30;

/// An image to read. Row y lies at `y & row_mask`.
pub struct View<'a> {
    pub bytes: &'a [u8],
    pub layout: Layout,
    pub row_mask: usize,
}

impl<'a> View<'a> {
    pub fn whole(pixels: &'a Pixels) -> Self {
        Self { bytes: pixels.bytes(), layout: pixels.layout(), row_mask: usize::MAX }
    }

    /// The index of the first sample of the row nearest to `y + offset`.
    #[inline(always)]
    pub fn row_start(&self, y: u32, offset: i32) -> usize {
        let row = y.cast_signed().wrapping_add(offset).clamp(0, self.layout.size.height as i32 - 1);
        (row as usize & self.row_mask) * self.layout.channels * self.layout.size.width
    }

    /// For each lane, the index of the first channel of the texel nearest to `at + offset`.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, simd: S, at: [&Register; 2], offset: [i32; 2], texels: &mut Register) {
        #[inline(always)]
        fn nearest<S: Simd>(simd: S, lanes: &[u32], offset: i32, len: usize) -> u32x16<S> {
            let place = u32x16::from_slice(simd, lanes).bitcast::<i32x16<S>>() + offset;
            place.max(0).min(len as i32 - 1).bitcast()
        }
        let Layout { size, channels, .. } = self.layout;
        for lane in (0..LANES).step_by(16) {
            let x = nearest(simd, &at[0].0[lane..lane + 16], offset[0], size.width);
            let y = nearest(simd, &at[1].0[lane..lane + 16], offset[1], size.height);
            let texel = (y & self.row_mask as u32) * (channels * size.width) as u32 + x;
            texel.store_slice(&mut texels.0[lane..lane + 16]);
        }
    }

    /// Converts the samples of a line from `left` on, repeating its ends.
    #[inline(always)]
    pub fn load_span(&self, line_start: usize, left: i64, values: &mut [f32]) {
        let (sample, width, len) = (self.layout.sample, self.layout.size.width as i64, values.len() as i64);
        if left >= 0 && left + len <= width {
            return sample.load(
                &self.bytes[(line_start + left as usize) * sample.bytes()..][..values.len() * sample.bytes()],
                values,
            );
        }
        // The part that lies on the line, which is made to hold at least the nearest sample.
        let left = left.clamp(1 - len, width - 1);
        let (start, end) = ((-left).max(0) as usize, (width - left).min(len) as usize);
        let first = line_start + left.max(0) as usize;
        sample
            .load(&self.bytes[first * sample.bytes()..(first + end - start) * sample.bytes()], &mut values[start..end]);
        if end - start < values.len() {
            let (leftmost, rightmost) = (values[start], values[end - 1]);
            values[..start].fill(leftmost);
            values[end..].fill(rightmost);
        }
    }
}

/// Rows to write. Row y lies at `(y & row_mask) - top`.
pub struct Target<'a> {
    pub bytes: &'a mut [u8],
    pub layout: Layout,
    pub top: usize,
    pub row_mask: usize,
}

impl Target<'_> {
    #[inline(always)]
    fn index(&self, [x, y]: [usize; 2], channel: usize) -> usize {
        (((y & self.row_mask) - self.top) * self.layout.channels + channel) * self.layout.size.width + x
    }

    /// Stores the first `count` lanes along a row, starting at `at`.
    pub fn store_run(&mut self, level: Level, registers: &[Register], outputs: &[u32], at: [usize; 2], count: usize) {
        let sample = self.layout.sample;
        dispatch!(level, _simd => for (channel, &output) in outputs[..self.layout.channels].iter().enumerate() {
            let start = self.index(at, channel) * sample.bytes();
            let values = cast_slice(&registers[output as usize].0[..count]);
            sample.store(values, &mut self.bytes[start..][..count * sample.bytes()]);
        });
    }

    /// Stores each lane at its own pixel.
    pub fn store_scattered(&mut self, level: Level, registers: &[Register], outputs: &[u32], pixels: &[[u32; 2]]) {
        let sample = self.layout.sample;
        let mut stored = Register([0; LANES]);
        for (channel, &output) in outputs[..self.layout.channels].iter().enumerate() {
            let bytes = &mut cast_slice_mut(&mut stored.0)[..LANES * sample.bytes()];
            dispatch!(level, _simd => sample.store(cast_slice(&registers[output as usize].0), bytes));
            match sample.bytes() {
                1 => self.scatter::<u8>(&stored, channel, pixels),
                2 => self.scatter::<u16>(&stored, channel, pixels),
                _ => self.scatter::<u32>(&stored, channel, pixels),
            }
        }
    }

    fn scatter<T: Pod>(&mut self, stored: &Register, channel: usize, pixels: &[[u32; 2]]) {
        for (pixel, &sample) in pixels.iter().zip(cast_slice::<u32, T>(&stored.0)) {
            let index = self.index(pixel.map(|coordinate| coordinate as usize), channel);
            cast_slice_mut(self.bytes)[index] = sample;
        }
    }
}
