//! Cuts rows into strips of pixels.
//!
//! A strip is normally a run along a row. When only a few of its pixels take a costly branch, as in FXAA's search,
//! they are set aside and later run again from the start, packed with others that took it; the few of those that go
//! deeper still are set aside once more. Since a pixel's result depends on nothing but its coordinates, how pixels are
//! grouped never changes the output.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::interpret::{Deferred, Interpreter, Strip, TIERS, first_lanes, for_each_lane};
use super::view::{Target, View};
use crate::Result;
use crate::cpu::lanes::LANES;
use crate::cpu::program::{Program, X, Y};
use crate::pixels::simd_level;

/// Rows shorter than this would leave most lanes idle, so their pixels are packed.
const NARROW: usize = LANES / 4;

pub struct Machine<'a> {
    frame: &'a [u32],
    interpreter: Interpreter<LANES>,
    /// The pixels that have been set aside.
    deferred: [Vec<[u32; 2]>; TIERS],
}

impl<'a> Machine<'a> {
    pub fn new(frame: &'a [u32]) -> Self {
        Self { frame, interpreter: Interpreter::new(), deferred: Default::default() }
    }

    /// The program's outputs go to the channels of the targets in turn.
    pub fn shade(
        &mut self,
        program: &Program,
        images: &[View],
        rows: Range<usize>,
        targets: &mut [Target],
    ) -> Result<()> {
        self.interpreter.make_room(program);
        let task = Strip { level: simd_level(), program, images, frame: self.frame, tier: 0 };
        dispatch!(task.level, simd => self.shade_with(simd, task, rows, targets))
    }

    #[inline(always)]
    fn shade_with<S: Simd>(&mut self, simd: S, task: Strip, rows: Range<usize>, targets: &mut [Target]) -> Result<()> {
        let (width, outputs) = (targets[0].layout.size.width, &task.program.outputs);
        let mut at = [0, rows.start];
        loop {
            // Pixels that were set aside wait for a whole strip, or for the end.
            let fewest = if at[1] < rows.end { LANES } else { 1 };
            let tier = self.deferred.iter().position(|pixels| pixels.len() >= fewest).map_or(0, |index| index + 1);
            let count = match tier {
                0 if at[1] == rows.end => return Ok(()),
                0 => self.place_run(at, width),
                _ => self.place_deferred(tier),
            };
            let is_run = tier == 0 && width >= NARROW;
            let deferred = match is_run || tier > 0 {
                true => self.interpreter.run(simd, &Strip { tier, ..task }, first_lanes(count))?,
                false => [first_lanes(count), 0],
            };
            if is_run {
                let mut outputs = &outputs[..];
                for target in targets.iter_mut() {
                    target.store_run(&self.interpreter.registers, outputs, at, count);
                    outputs = &outputs[target.layout.channels..];
                }
            }
            if tier == 0 {
                at = if at[0] + count < width { [at[0] + count, at[1]] } else { [0, at[1] + 1] };
            } else {
                let pixels = &mut self.deferred[tier - 1];
                let mut outputs = &outputs[..];
                for target in targets.iter_mut() {
                    target.store_scattered(&self.interpreter.registers, outputs, &pixels[pixels.len() - count..]);
                    outputs = &outputs[target.layout.channels..];
                }
                pixels.truncate(pixels.len() - count);
            }
            self.defer(deferred);
        }
    }

    /// Gives the lanes the pixels from `at` on, and says how many lie in the row.
    #[inline(always)]
    fn place_run(&mut self, [left, y]: [usize; 2], width: usize) -> usize {
        let registers = &mut self.interpreter.registers;
        registers[X as usize].0.iter_mut().enumerate().for_each(|(lane, x)| *x = left as u32 + lane as u32);
        registers[Y as usize].0.fill(y as u32);
        LANES.min(width - left)
    }

    /// Gives the lanes the last pixels that have been set aside so often, and says how many.
    #[inline(always)]
    fn place_deferred(&mut self, tier: usize) -> usize {
        let pixels = &self.deferred[tier - 1];
        let pixels = &pixels[pixels.len().saturating_sub(LANES)..];
        for (axis, register) in [X, Y].into_iter().enumerate() {
            let lanes = &mut self.interpreter.registers[register as usize].0;
            lanes.iter_mut().zip(pixels).for_each(|(lane, pixel)| *lane = pixel[axis]);
        }
        pixels.len()
    }

    #[inline(always)]
    fn defer(&mut self, lanes: Deferred) {
        let (x, y) = (&self.interpreter.registers[X as usize].0, &self.interpreter.registers[Y as usize].0);
        for (pixels, lanes) in self.deferred.iter_mut().zip(lanes) {
            for_each_lane(lanes, |lane| pixels.push([x[lane], y[lane]]));
        }
    }
}
