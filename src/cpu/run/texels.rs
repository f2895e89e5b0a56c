//! Moves texels between images and registers.
//!
//! The coordinates of a load are looked at when it runs. If they lie along one row, one apart, two apart or in pairs,
//! the row is converted as a whole; anything else is gathered lane by lane.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::cpu::op::Register;
use crate::cpu::program::{Load, MAX_TAP_SPAN, Tap};
use crate::cpu::{LANES, Mask};
use crate::image::{Layout, Pixels, Sample};

/// Room for what a strip's taps cover at a stride of two, in whole vectors.
const WINDOW: usize = 2 * LANES + 32;
const _: () = assert!(MAX_TAP_SPAN <= 16);

/// Gathers index samples with 32 bits.
pub const MAX_PIXELS: u64 = 1 << 30;
/// With fewer active lanes than this, a gather visits just those. With more, it is quicker to do all without asking.
const SPARSE: u32 = 28;

#[inline(always)]
pub fn for_each_lane(mask: Mask, mut visit: impl FnMut(usize)) {
    for (first, mut bits) in [(0, mask as u64), (64, (mask >> 64) as u64)] {
        while bits != 0 {
            visit(first + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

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
    fn row_start(&self, y: u32, offset: i32) -> u32 {
        (clamped(y, offset, self.layout.size.height) & self.row_mask as u32).wrapping_mul((self.layout.channels * self.layout.size.width) as u32)
    }

    /// Converts the samples of a line from `left` on, repeating its ends.
    #[inline(always)]
    fn load_span(&self, line_start: usize, left: i64, values: &mut [f32]) {
        let (sample, width, len) = (self.layout.sample, self.layout.size.width as i64, values.len() as i64);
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

/// How the lanes of a load lie.
#[derive(Clone, Copy, PartialEq)]
enum Pattern {
    Adjacent,
    EveryOther,
    /// Each texel twice, as when enlarging, but for the first if `skip` is 1.
    Doubled {
        skip: usize,
    },
    Scattered,
}

impl Pattern {
    #[inline(always)]
    fn of(x: &Register, y: &Register) -> Self {
        let (pattern, times, halves, skip) = match x.0[LANES - 1].wrapping_sub(x.0[0]) as usize {
            span if span == LANES - 1 => (Self::Adjacent, 0, 0, 0),
            span if span == 2 * (LANES - 1) => (Self::EveryOther, 1, 0, 0),
            span if span == LANES / 2 - 1 => (Self::Doubled { skip: 0 }, 0, 1, 0),
            span if span == LANES / 2 => (Self::Doubled { skip: 1 }, 0, 1, 1),
            _ => return Self::Scattered,
        };
        let mut strays = 0;
        for lane in 0..LANES {
            strays |= x.0[lane] ^ x.0[0].wrapping_add((lane as u32 + skip) << times >> halves) | y.0[lane] ^ y.0[0];
        }
        if strays == 0 { pattern } else { Self::Scattered }
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Window([f32; WINDOW]);

pub struct Loader {
    /// That of the last load.
    pattern: Pattern,
    /// A stretch of a line as stored, and rearranged so that every tap is a run of it.
    converted: Window,
    arranged: Window,
    /// For each lane of a gather, where its row starts and where its texel is.
    rows: Register,
    texels: Register,
    gathered: Register,
}

impl Loader {
    pub fn new() -> Self {
        let (window, register) = (Window([0.0; WINDOW]), Register([0; LANES]));
        Self { pattern: Pattern::Scattered, converted: window, arranged: window, rows: register, texels: register, gathered: register }
    }

    pub fn load(&mut self, level: Level, load: &Load, image: &View, active: Mask, registers: &mut [Register]) {
        dispatch!(level, simd => self.load_with(simd, load, image, active, registers));
    }

    #[inline(always)]
    fn load_with<S: Simd>(&mut self, simd: S, load: &Load, image: &View, active: Mask, registers: &mut [Register]) {
        if !load.same_place {
            self.pattern = Pattern::of(&registers[load.at[0] as usize], &registers[load.at[1] as usize]);
        }
        match (self.pattern, image.layout.sample) {
            (Pattern::Scattered, Sample::F32) if active.count_ones() < SPARSE => pick_floats(load, image, active, registers),
            (Pattern::Scattered, Sample::F32) => self.gather::<u32>(load, image, active, registers),
            (Pattern::Scattered, Sample::F16 | Sample::U16) => self.gather::<u16>(load, image, active, registers),
            (Pattern::Scattered, Sample::U8) => self.gather::<u8>(load, image, active, registers),
            _ => self.along_row(simd, load, image, registers),
        }
    }

    #[inline(always)]
    fn along_row<S: Simd>(&mut self, simd: S, load: &Load, image: &View, registers: &mut [Register]) {
        let [x, y] = load.at.map(|register| registers[register as usize].0[0].cast_signed());
        let (left, row_start) =
            (i64::from(x) + i64::from(load.span[0]), image.row_start(y.cast_unsigned(), load.row_offset) as usize);
        for taps in load.taps.chunk_by(|a, b| a.channel == b.channel) {
            let line_start = row_start + taps[0].channel * image.layout.size.width;
            if self.pattern == Pattern::Adjacent {
                for tap in taps {
                    image.load_span(
                        line_start,
                        i64::from(x) + i64::from(tap.offset),
                        cast_slice_mut(&mut registers[tap.target as usize].0),
                    );
                }
                continue;
            }
            let (converted, arranged) = (&mut self.converted.0, &mut self.arranged.0);
            if self.pattern == Pattern::EveryOther {
                image.load_span(line_start, left, converted);
                for at in (0..WINDOW / 2).step_by(16) {
                    let (even, odd) = f32x16::from_slice(simd, &converted[2 * at..][..16])
                        .deinterleave(f32x16::from_slice(simd, &converted[2 * at + 16..][..16]));
                    even.store_slice(&mut arranged[at..][..16]);
                    odd.store_slice(&mut arranged[WINDOW / 2 + at..][..16]);
                }
            } else {
                image.load_span(line_start, left, &mut converted[..LANES / 2 + 16]);
                for at in (0..LANES / 2 + 16).step_by(16) {
                    let texels = f32x16::from_slice(simd, &converted[at..][..16]);
                    let (low, high) = texels.interleave(texels);
                    low.store_slice(&mut arranged[2 * at..][..16]);
                    high.store_slice(&mut arranged[2 * at + 16..][..16]);
                }
            }
            for &Tap { offset, target, .. } in taps {
                let along = (offset - load.span[0]) as usize;
                let start = if let Pattern::Doubled { skip } = self.pattern {
                    2 * along + skip
                } else {
                    along % 2 * (WINDOW / 2) + along / 2
                };
                let (from, to): (&[f32], &mut [f32]) =
                    (&arranged[start..][..LANES], cast_slice_mut(&mut registers[target as usize].0));
                for at in (0..LANES).step_by(16) {
                    f32x16::from_slice(simd, &from[at..][..16]).store_slice(&mut to[at..][..16]);
                }
            }
        }
    }

    #[inline(always)]
    fn gather<T: Pod>(&mut self, load: &Load, image: &View, active: Mask, registers: &mut [Register]) {
        let (samples, Layout { size, sample, .. }): (&[T], _) = (cast_slice(image.bytes), image.layout);
        for (row, &y) in self.rows.0.iter_mut().zip(&registers[load.at[1] as usize].0) {
            *row = image.row_start(y, load.row_offset);
        }
        for offset in (load.span[0]..=load.span[1]).filter(|&offset| load.taps.iter().any(|tap| tap.offset == offset)) {
            for ((texel, row), &x) in self.texels.0.iter_mut().zip(&self.rows.0).zip(&registers[load.at[0] as usize].0) {
                *texel = row.wrapping_add(clamped(x, offset, size.width));
            }
            for tap in load.taps.iter().filter(|tap| tap.offset == offset) {
                let (line, target) = (&samples[tap.channel * size.width..], &mut registers[tap.target as usize].0);
                let is_float = size_of::<T>() == size_of::<f32>();
                let gathered = &mut cast_slice_mut::<u32, T>(if is_float { target } else { &mut self.gathered.0 })[..LANES];
                if active.count_ones() < 2 * SPARSE {
                    for_each_lane(active, |lane| gathered[lane] = line[self.texels.0[lane] as usize]);
                } else {
                    gathered.iter_mut().zip(&self.texels.0).for_each(|(sample, &texel)| *sample = line[texel as usize]);
                }
                if !is_float {
                    sample.load(&cast_slice(&self.gathered.0)[..LANES * size_of::<T>()], cast_slice_mut(target));
                }
            }
        }
    }
}

/// A gather for a few lanes, which touches no others.
#[inline(always)]
fn pick_floats(load: &Load, image: &View, active: Mask, registers: &mut [Register]) {
    let (samples, width): (&[u32], _) = (cast_slice(image.bytes), image.layout.size.width);
    for tap in &load.taps {
        let line = &samples[tap.channel * width..];
        for_each_lane(active, |lane| {
            let (x, y) = (registers[load.at[0] as usize].0[lane], registers[load.at[1] as usize].0[lane]);
            registers[tap.target as usize].0[lane] = line[(image.row_start(y, load.row_offset) + clamped(x, tap.offset, width)) as usize];
        });
    }
}

/// The nearest place to a signed coordinate plus an offset, on an axis of `len`.
#[inline(always)]
fn clamped(coordinate: u32, offset: i32, len: usize) -> u32 {
    coordinate.cast_signed().wrapping_add(offset).max(0).min(len as i32 - 1).cast_unsigned()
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
            sample.store(cast_slice(&registers[output as usize].0[..count]), &mut self.bytes[start..][..count * sample.bytes()]);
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
