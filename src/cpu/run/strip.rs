//! Executes a program over strips of pixels.
//!
//! A strip is normally a run along a row. When only a few of its pixels take a costly branch, as in FXAA's search,
//! they are set aside and later run again from the start, packed with others that took it; the few of those that go
//! deeper still are set aside once more. Since a pixel's result
//! depends on nothing but its coordinates, how pixels are grouped never changes the output.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, mask32x16};

use super::load::{Loader, for_each_lane};
use super::view::{Target, View};
use crate::cpu::op::{self, Register};
use crate::cpu::program::{Instruction, Program, X, Y};
use crate::cpu::{LANES, Mask};
use crate::shader::FrameValues;
use crate::{Error, Result};

/// How many turns all the loops of one pixel may take.
const MAX_TURNS: u32 = 1 << 20;
/// Rows shorter than this would leave most lanes idle, so their pixels are packed.
const NARROW: usize = LANES / 4;

/// How many times a pixel may be set aside.
const TIERS: usize = 2;

pub struct Machine {
    level: Level,
    frame: FrameValues,
    registers: Vec<Register>,
    loader: Loader,
    /// The active lanes outside each region that we are in.
    outer_masks: Vec<Mask>,
    /// The pixels that have been set aside, at a branch of the top level and at one further in.
    deferred: [Vec<[u32; 2]>; TIERS],
}

fn first_lanes(count: usize) -> Mask {
    Mask::MAX >> (LANES - count)
}

impl Machine {
    pub fn new(frame: FrameValues) -> Self {
        Self {
            level: Level::new(),
            frame,
            registers: Vec::new(),
            loader: Loader::new(),
            outer_masks: Vec::new(),
            deferred: Default::default(),
        }
    }

    pub fn shade(&mut self, program: &Program, images: &[View], rows: Range<usize>, target: &mut Target) -> Result<()> {
        if self.registers.len() < program.registers {
            self.registers.resize(program.registers, Register([0; LANES]));
        }
        let width = target.layout.size.width;
        for y in rows {
            for left in (0..width).step_by(LANES) {
                let count = LANES.min(width - left);
                dispatch!(self.level, _simd => {
                    self.registers[X as usize].0.iter_mut().zip(left as u32..).for_each(|(lane, x)| *lane = x);
                    self.registers[Y as usize].0.fill(y as u32);
                });
                if width < NARROW {
                    self.defer(0, first_lanes(count));
                } else {
                    self.execute(program, images, first_lanes(count), 0)?;
                    target.store_run(self.level, &self.registers, &program.outputs, [left, y], count);
                }
                self.shade_deferred(program, images, target, LANES)?;
            }
        }
        self.shade_deferred(program, images, target, 1)
    }

    fn defer(&mut self, tier: usize, lanes: Mask) {
        let [x, y] = [X, Y].map(|register| &self.registers[register as usize].0);
        for_each_lane(lanes, |lane| self.deferred[tier].push([x[lane], y[lane]]));
    }

    /// Runs the pixels that were set aside, for as long as a tier has at least `fewest`.
    fn shade_deferred(&mut self, program: &Program, images: &[View], target: &mut Target, fewest: usize) -> Result<()> {
        for tier in 0..TIERS {
            while self.deferred[tier].len() >= fewest {
                let rest = self.deferred[tier].len().saturating_sub(LANES);
                for (lane, &[x, y]) in self.deferred[tier][rest..].iter().enumerate() {
                    (self.registers[X as usize].0[lane], self.registers[Y as usize].0[lane]) = (x, y);
                }
                self.execute(program, images, first_lanes(self.deferred[tier].len() - rest), tier + 1)?;
                target.store_scattered(self.level, &self.registers, &program.outputs, &self.deferred[tier][rest..]);
                self.deferred[tier].truncate(rest);
            }
        }
        Ok(())
    }

    /// Runs the program for the active lanes. It may set some aside, into `first_tier` or a later one.
    fn execute(&mut self, program: &Program, images: &[View], active: Mask, first_tier: usize) -> Result<()> {
        dispatch!(self.level, simd => self.execute_with(simd, program, images, active, first_tier))
    }

    #[inline(always)]
    fn execute_with<S: Simd>(
        &mut self,
        simd: S,
        program: &Program,
        images: &[View],
        mut active: Mask,
        first_tier: usize,
    ) -> Result<()> {
        let (level, registers) = (self.level, &mut self.registers[..]);
        let (mut next, mut turns, mut deferred) = (0, 0, [0; TIERS]);
        while let Some(instruction) = program.instructions.get(next) {
            next += 1;
            match instruction {
                Instruction::Apply(operations) => op::run(level, operations, registers),
                Instruction::Load(load) => self.loader.load(simd, load, &images[load.image], active, registers),
                &Instruction::Lookup { array, index, target } => {
                    let (array, indices) = (&program.arrays[array][..], registers[index as usize].0);
                    let entries = registers[target as usize].0.iter_mut().zip(indices);
                    entries.for_each(|(entry, index)| *entry = array.get(index as usize).copied().unwrap_or(0));
                }
                &Instruction::FrameWord { word, target } => {
                    registers[target as usize].0.fill(bytemuck::cast::<_, [u32; 2]>(self.frame)[word])
                }
                &Instruction::Enter { condition, negated, exit, defer_below } => {
                    let holds = to_mask(simd, &registers[condition as usize]);
                    let inside = active & if negated { !holds } else { holds };
                    if inside == 0 {
                        next = exit;
                    } else if first_tier < TIERS && inside.count_ones() < defer_below {
                        deferred[self.outer_masks.len().clamp(first_tier, TIERS - 1)] |= inside;
                        self.outer_masks.iter_mut().for_each(|outer| *outer &= !inside);
                        (active, next) = (active & !inside, exit);
                    } else {
                        self.outer_masks.push(std::mem::replace(&mut active, inside));
                    }
                }
                Instruction::Leave => active = self.outer_masks.pop().expect("regions are balanced"),
                &Instruction::Repeat { start } => {
                    (active, next, turns) = (self.outer_masks.pop().expect("regions are balanced"), start, turns + 1);
                    if turns > MAX_TURNS {
                        return Err(Error::new(format!("a loop has not ended after {MAX_TURNS} turns"))
                            .hint("check the shader's loop conditions"));
                    }
                }
            }
        }
        (0..TIERS).for_each(|tier| self.defer(tier, deferred[tier]));
        Ok(())
    }
}

#[inline(always)]
fn to_mask<S: Simd>(simd: S, condition: &Register) -> Mask {
    let mut halves = [0u64; 2];
    for (vector, lanes) in bytemuck::cast_slice::<u32, i32>(&condition.0).chunks_exact(16).enumerate() {
        halves[vector / 4] |= mask32x16::from_vector(i32x16::from_slice(simd, lanes)).to_bitmask() << (vector % 4 * 16);
    }
    Mask::from(halves[1]) << 64 | Mask::from(halves[0])
}
