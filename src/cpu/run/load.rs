//! Loads whose lanes lie along one row, which is converted as a whole.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::pattern::Pattern;
use super::view::View;
use crate::cpu::lanes::LANES;
use crate::cpu::op::Source;
use crate::cpu::program::{Line, Load, MAX_TAP_SPAN, Use, X, Y};

/// Room for what a strip's taps cover at a stride of two, in whole vectors.
const WINDOW: usize = 2 * LANES + 32;
const _: () = assert!(MAX_TAP_SPAN <= 16);
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Window([f32; WINDOW]);

pub struct Loader {
    /// That of the last load.
    pattern: Pattern,
    /// A stretch of a line as stored, and rearranged so that every tap is a run of it.
    converted: Window,
    arranged: Window,
}

impl Loader {
    pub fn new() -> Self {
        let window = Window([0.0; WINDOW]);
        Self { pattern: Pattern::Scattered, converted: window, arranged: window }
    }

    /// `is_run` says that the strip's own pixels lie side by side. If the load's do not, it returns false.
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        load: &Load,
        image: &View,
        is_run: bool,
        registers: &mut [[u32; LANES]],
    ) -> bool {
        let [x, y] = [&registers[load.at[0] as usize], &registers[load.at[1] as usize]];
        if !load.same_place {
            self.pattern = if is_run && load.at == [X, Y] { Pattern::Adjacent } else { Pattern::of(x, y) };
        }
        if self.pattern == Pattern::Scattered {
            return false;
        }
        let (x, row_start) = (x[0].cast_signed().into(), image.row_start(y[0], load.row_offset));
        for line in &load.lines {
            self.along_row(simd, line, image, (row_start + line.channel * image.layout.size.width, x), registers);
        }
        true
    }

    /// The first lane reads the line that starts at sample `start`, at `x`.
    #[inline(always)]
    fn along_row<S: Simd>(
        &mut self,
        simd: S,
        line: &Line,
        image: &View,
        (start, x): (usize, i64),
        registers: &mut [[u32; LANES]],
    ) {
        if let (Pattern::Adjacent, Use::Each(taps)) = (self.pattern, &line.taps) {
            for &(offset, target) in taps {
                image.load_span(start, x + i64::from(offset), cast_slice_mut(&mut registers[target as usize]));
            }
            return;
        }
        let (left, converted, arranged) = (x + i64::from(line.span[0]), &mut self.converted.0, &mut self.arranged.0);
        let arranged: &[f32] = match self.pattern {
            Pattern::EveryOther => {
                let converted = image.span(start, left, converted);
                for at in (0..WINDOW / 2).step_by(16) {
                    let (even, odd) =
                        vector(simd, converted, 2 * at).deinterleave(vector(simd, converted, 2 * at + 16));
                    even.store_slice(&mut arranged[at..][..16]);
                    odd.store_slice(&mut arranged[WINDOW / 2 + at..][..16]);
                }
                arranged
            }
            Pattern::Doubled { .. } => {
                let converted = image.span(start, left, &mut converted[..LANES / 2 + 16]);
                for at in (0..LANES / 2 + 16).step_by(16) {
                    let (low, high) = vector(simd, converted, at).interleave(vector(simd, converted, at));
                    low.store_slice(&mut arranged[2 * at..][..16]);
                    high.store_slice(&mut arranged[2 * at + 16..][..16]);
                }
                arranged
            }
            _ if line.span[0] == line.span[1] => image.span(start, left, &mut arranged[..LANES]),
            _ => image.span(start, left, &mut arranged[..LANES + 16]),
        };
        let tap = |offset: i32| {
            let along = (offset - line.span[0]) as usize;
            let first = match self.pattern {
                Pattern::EveryOther => along % 2 * (WINDOW / 2) + along / 2,
                Pattern::Doubled { skip } => 2 * along + skip,
                _ => along,
            };
            &arranged[first..][..LANES]
        };
        match &line.taps {
            Use::Each(taps) => {
                for &(offset, target) in taps {
                    let (from, to) = (tap(offset), cast_slice_mut::<u32, f32>(&mut registers[target as usize]));
                    for at in (0..LANES).step_by(16) {
                        vector(simd, from, at).store_slice(&mut to[at..][..16]);
                    }
                }
            }
            Use::Sum { weights, onto, target } => accumulate(simd, weights, tap, *onto, *target, registers),
        }
    }
}

#[inline(always)]
fn vector<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + 16])
}

/// Adds weighted taps up, half a strip at a time, which is as much as the processor's own registers hold.
#[inline(always)]
fn accumulate<'t, S: Simd>(
    simd: S,
    weights: &[(i32, Source)],
    tap: impl Fn(i32) -> &'t [f32],
    onto: Source,
    target: u32,
    registers: &mut [[u32; LANES]],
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
            Source::Register(register) => half(simd, cast_slice(&registers[register as usize]), first),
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
                    let weights = &cast_slice(&registers[register as usize])[first..];
                    for (index, sum) in sums.iter_mut().enumerate() {
                        *sum = vector(simd, weights, 16 * index).mul_add(vector(simd, texels, 16 * index), *sum);
                    }
                }
            }
        }
        let target: &mut [f32] = cast_slice_mut(&mut registers[target as usize][first..][..LANES / 2]);
        for index in 0..4 {
            sums[index].store_slice(&mut target[16 * index..][..16]);
        }
    }
}
