//! Rows of an image, whole or in a ring, to read from and to write to.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::schedule::Read;
use crate::cpu::lanes::LANES;
use crate::cpu::op::Register;
use crate::pixels::{Layout, Pixels, Sample};

/// Gathers index samples with 32 bits.
pub const MAX_PIXELS: u64 = 1 << 30;

/// An image to read. Row y lies at `y & row_mask`.
pub struct View<'a> {
    pub bytes: &'a [u8],
    pub layout: Layout,
    pub row_mask: usize,
    /// What the reader declared of its reads, and its own height. Debug builds hold every load to that.
    pub footprint: Option<(Read, usize)>,
}

impl<'a> View<'a> {
    pub fn whole(pixels: &'a Pixels) -> Self {
        Self { bytes: pixels.bytes(), layout: pixels.layout(), row_mask: usize::MAX, footprint: None }
    }

    /// Panics if a pixel of row `own` loads from a row that its kernel did not declare. A ring would hold another row
    /// there, and the picture would be silently wrong.
    pub fn check_footprint(&self, y: u32, offset: i32, own: u32) {
        let Some((read, reader_height)) = self.footprint else { return };
        let (own, height) = (own as usize, self.layout.size.height);
        let row = y.cast_signed().wrapping_add(offset).clamp(0, height as i32 - 1) as usize;
        let declared = read.rows(&(own..own + 1), reader_height, height);
        assert!(declared.contains(&row), "row {own} reads row {row}, outside its declared footprint of {declared:?}");
    }

    /// The index of the first sample of the row nearest to `y + offset`.
    #[inline(always)]
    pub fn row_start(&self, y: u32, offset: i32) -> usize {
        let row = y.cast_signed().wrapping_add(offset).clamp(0, self.layout.size.height as i32 - 1);
        (row as usize & self.row_mask) * self.layout.channels * self.layout.size.width
    }

    pub fn row(&self, y: usize) -> &[u8] {
        &self.bytes[self.row_start(y as u32, 0) * self.layout.sample.bytes()..][..self.layout.row_bytes()]
    }

    pub fn line(&self, y: usize, channel: usize) -> &[u8] {
        let start = self.row_start(y as u32, 0) + channel * self.layout.size.width;
        &self.bytes[start * self.layout.sample.bytes()..][..self.layout.line_bytes()]
    }

    /// What [`Self::load_span`] would put in `room`, without copying floats that lie ready.
    #[inline(always)]
    pub fn span<'s>(&'s self, line_start: usize, left: i64, room: &'s mut [f32]) -> &'s [f32] {
        if self.layout.sample == Sample::F32 && left >= 0 && left as usize + room.len() <= self.layout.size.width {
            return cast_slice(&self.bytes[4 * (line_start + left as usize)..][..4 * room.len()]);
        }
        self.load_span(line_start, left, room);
        room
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

    pub fn line(&mut self, y: usize, channel: usize) -> &mut [u8] {
        let start = self.index([0, y], channel) * self.layout.sample.bytes();
        &mut self.bytes[start..][..self.layout.line_bytes()]
    }

    /// Stores the first `count` lanes along a row, starting at `at`.
    #[inline(always)]
    pub fn store_run(&mut self, registers: &[Register], outputs: &[u32], at: [usize; 2], count: usize) {
        let sample = self.layout.sample;
        for (channel, &output) in outputs[..self.layout.channels].iter().enumerate() {
            let start = self.index(at, channel) * sample.bytes();
            let (values, stored) = (cast_slice(&registers[output as usize].0), &mut self.bytes[start..]);
            // A length that the compiler knows spares it the loop's loose ends.
            match count {
                LANES => sample.store(values, &mut stored[..LANES * sample.bytes()]),
                _ => sample.store(&values[..count], &mut stored[..count * sample.bytes()]),
            }
        }
    }

    /// Stores each lane at its own pixel.
    #[inline(always)]
    pub fn store_scattered(&mut self, registers: &[Register], outputs: &[u32], pixels: &[[u32; 2]]) {
        let (sample, mut stored, mut places) = (self.layout.sample, Register([0; LANES]), [0; LANES]);
        for (place, &[x, y]) in places.iter_mut().zip(pixels) {
            *place = self.index([x as usize, y as usize], 0);
        }
        for (channel, &output) in outputs[..self.layout.channels].iter().enumerate() {
            let bytes = &mut cast_slice_mut(&mut stored.0)[..LANES * sample.bytes()];
            sample.store(cast_slice(&registers[output as usize].0), bytes);
            let (places, lines) = (&places[..pixels.len()], &mut self.bytes[channel * self.layout.line_bytes()..]);
            match sample.bytes() {
                1 => scatter::<u8>(bytes, places, lines),
                2 => scatter::<u16>(bytes, places, lines),
                _ => scatter::<u32>(bytes, places, lines),
            }
        }
    }
}

fn scatter<T: Pod>(samples: &[u8], places: &[usize], lines: &mut [u8]) {
    let lines: &mut [T] = cast_slice_mut(lines);
    places.iter().zip(cast_slice(samples)).for_each(|(&place, &sample)| lines[place] = sample);
}
