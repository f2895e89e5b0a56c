//! Moves texels into registers. Lanes that lie along one row are converted as a whole; any others are gathered.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::pattern::Pattern;
use super::view::View;
use crate::cpu::op::Register;
use crate::cpu::program::{Line, Load, MAX_TAP_SPAN, Source, Use};
use crate::cpu::{LANES, Mask};
use crate::image::{Layout, Sample};

/// Room for what a strip's taps cover at a stride of two, in whole vectors.
const WINDOW: usize = 2 * LANES + 32;
const _: () = assert!(MAX_TAP_SPAN <= 16);
/// With fewer active lanes than this, a gather visits just those. With more, it is quicker to do all without asking.
const SPARSE: u32 = 64;

#[inline(always)]
pub fn for_each_lane(mask: Mask, mut visit: impl FnMut(usize)) {
    for (first, mut bits) in [(0, mask as u64), (64, (mask >> 64) as u64)] {
        while bits != 0 {
            visit(first + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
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
    /// For each lane of a gather, where its texel is.
    texels: Register,
    gathered: Register,
}

impl Loader {
    pub fn new() -> Self {
        let (window, register) = (Window([0.0; WINDOW]), Register([0; LANES]));
        Self { pattern: Pattern::Scattered, converted: window, arranged: window, texels: register, gathered: register }
    }

    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, load: &Load, image: &View, active: Mask, registers: &mut [Register]) {
        let [x, y] = [&registers[load.at[0] as usize], &registers[load.at[1] as usize]];
        if !load.same_place {
            self.pattern = Pattern::of(x, y);
        }
        if self.pattern == Pattern::Scattered {
            return self.scattered(simd, load, image, active, registers);
        }
        let (x, row_start) = (x.0[0].cast_signed().into(), image.row_start(y.0[0], load.row_offset));
        for line in &load.lines {
            self.along_row(simd, line, image, (row_start + line.channel * image.layout.size.width, x), registers);
        }
    }

    /// The first lane reads the line that starts at sample `start`, at `x`.
    #[inline(always)]
    fn along_row<S: Simd>(
        &mut self,
        simd: S,
        line: &Line,
        image: &View,
        (start, x): (usize, i64),
        registers: &mut [Register],
    ) {
        if let (Pattern::Adjacent, Use::Each(taps)) = (self.pattern, &line.taps) {
            for &(offset, target) in taps {
                image.load_span(start, x + i64::from(offset), cast_slice_mut(&mut registers[target as usize].0));
            }
            return;
        }
        let (left, converted, arranged) = (x + i64::from(line.span[0]), &mut self.converted.0, &mut self.arranged.0);
        match self.pattern {
            Pattern::EveryOther => {
                image.load_span(start, left, converted);
                for at in (0..WINDOW / 2).step_by(16) {
                    let (even, odd) =
                        vector(simd, converted, 2 * at).deinterleave(vector(simd, converted, 2 * at + 16));
                    even.store_slice(&mut arranged[at..][..16]);
                    odd.store_slice(&mut arranged[WINDOW / 2 + at..][..16]);
                }
            }
            Pattern::Doubled { .. } => {
                image.load_span(start, left, &mut converted[..LANES / 2 + 16]);
                for at in (0..LANES / 2 + 16).step_by(16) {
                    let (low, high) = vector(simd, converted, at).interleave(vector(simd, converted, at));
                    low.store_slice(&mut arranged[2 * at..][..16]);
                    high.store_slice(&mut arranged[2 * at + 16..][..16]);
                }
            }
            _ if line.span[0] == line.span[1] => image.load_span(start, left, &mut arranged[..LANES]),
            _ => image.load_span(start, left, &mut arranged[..LANES + 16]),
        }
        let tap = |offset: i32| {
            let along = (offset - line.span[0]) as usize;
            let first = match self.pattern {
                Pattern::EveryOther => along % 2 * (WINDOW / 2) + along / 2,
                Pattern::Doubled { skip } => 2 * along + skip,
                _ => along,
            };
            &self.arranged.0[first..][..LANES]
        };
        match &line.taps {
            Use::Each(taps) => {
                for &(offset, target) in taps {
                    let (from, to) = (tap(offset), cast_slice_mut::<u32, f32>(&mut registers[target as usize].0));
                    for at in (0..LANES).step_by(16) {
                        vector(simd, from, at).store_slice(&mut to[at..][..16]);
                    }
                }
            }
            Use::Sum { weights, onto, target } => accumulate(simd, weights, tap, *onto, *target, registers),
        }
    }

    #[inline(always)]
    fn scattered<S: Simd>(&mut self, simd: S, load: &Load, image: &View, active: Mask, registers: &mut [Register]) {
        let mut located = None;
        for line in &load.lines {
            for index in 0..line.taps.len() {
                let offset = line.taps.offset(index);
                if located.replace(offset) != Some(offset) {
                    let at = load.at.map(|register| &registers[register as usize]);
                    image.locate(simd, at, [offset, load.row_offset], &mut self.texels);
                }
                let values = match &line.taps {
                    Use::Each(taps) => cast_slice_mut(&mut registers[taps[index].1 as usize].0),
                    Use::Sum { .. } => &mut self.arranged.0[..LANES],
                };
                let (Layout { size, sample, .. }, stored) = (image.layout, &mut self.gathered.0);
                let samples = &image.bytes[line.channel * size.width * sample.bytes()..];
                match sample {
                    Sample::F32 => gather::<f32>(cast_slice(samples), &self.texels, active, values),
                    Sample::F16 | Sample::U16 => {
                        gather::<u16>(cast_slice(samples), &self.texels, active, cast_slice_mut(stored))
                    }
                    Sample::U8 => gather(samples, &self.texels, active, cast_slice_mut(stored)),
                }
                if sample != Sample::F32 {
                    sample.load(&cast_slice(stored)[..LANES * sample.bytes()], values);
                }
                if let Use::Sum { ref weights, onto, target } = line.taps {
                    let onto = if index == 0 { onto } else { Source::Register(target) };
                    accumulate(simd, &weights[index..=index], |_| &self.arranged.0[..LANES], onto, target, registers);
                }
            }
        }
    }
}

#[inline(always)]
fn vector<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + 16])
}

#[inline(always)]
fn gather<T: Pod>(samples: &[T], texels: &Register, active: Mask, gathered: &mut [T]) {
    let gathered = &mut gathered[..LANES];
    if active.count_ones() < SPARSE {
        return for_each_lane(active, |lane| gathered[lane] = samples[texels.0[lane] as usize]);
    }
    for (eight, texels) in gathered.as_chunks_mut::<8>().0.iter_mut().zip(texels.0.as_chunks::<8>().0) {
        for lane in 0..8 {
            eight[lane] = samples[texels[lane] as usize];
        }
    }
}

/// Adds weighted taps up, half a strip at a time, which is as much as the processor's own registers hold.
#[inline(always)]
fn accumulate<'t, S: Simd>(
    simd: S,
    weights: &[(i32, Source)],
    tap: impl Fn(i32) -> &'t [f32],
    onto: Source,
    target: u32,
    registers: &mut [Register],
) {
    #[inline(always)]
    fn half<S: Simd>(simd: S, values: &[f32], first: usize) -> [f32x16<S>; 4] {
        [
            vector(simd, values, first),
            vector(simd, values, first + 16),
            vector(simd, values, first + 32),
            vector(simd, values, first + 48),
        ]
    }
    for first in [0, LANES / 2] {
        let mut sums = match onto {
            Source::Constant(bits) => [f32x16::splat(simd, f32::from_bits(bits)); 4],
            Source::Register(register) => half(simd, cast_slice(&registers[register as usize].0), first),
        };
        for &(offset, weight) in weights {
            let texels = &tap(offset)[first..][..LANES / 2];
            // Two loops, since one over either kind of weight makes the compiler spill the sums.
            match weight {
                Source::Constant(bits) => {
                    for (index, sum) in sums.iter_mut().enumerate() {
                        *sum = vector(simd, texels, 16 * index).mul_add(f32::from_bits(bits), *sum);
                    }
                }
                Source::Register(register) => {
                    let weights = &cast_slice(&registers[register as usize].0)[first..];
                    for (index, sum) in sums.iter_mut().enumerate() {
                        *sum = vector(simd, weights, 16 * index).mul_add(vector(simd, texels, 16 * index), *sum);
                    }
                }
            }
        }
        let target: &mut [f32] = cast_slice_mut(&mut registers[target as usize].0[first..][..LANES / 2]);
        for index in 0..4 {
            sums[index].store_slice(&mut target[16 * index..][..16]);
        }
    }
}
