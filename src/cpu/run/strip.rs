//! Executes a program over strips of pixels.
//!
//! A strip is normally a run along a row. When only a few of its pixels take a costly branch, as in FXAA's search,
//! they are set aside and later run again from the start, packed with others that took it. Since a pixel's result
//! depends on nothing but its coordinates, how pixels are grouped never changes the output.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, mask32x16};

use super::texels::{Loader, Target, View, for_each_lane};
use crate::cpu::op::Register;
use crate::cpu::program::{Instruction, Program, X, Y};
use crate::cpu::{LANES, Mask};
use crate::shader::FrameValues;
use crate::{Error, Result};

/// How many turns all the loops of one pixel may take.
const MAX_TURNS: u32 = 1 << 20;
/// Rows shorter than this would leave most lanes idle, so their pixels are packed.
const NARROW: usize = LANES / 4;

pub struct Machine {
    level: Level,
    frame: FrameValues,
    registers: Vec<Register>,
    loader: Loader,
    /// The active lanes outside each region that we are in.
    outer_masks: Vec<Mask>,
    /// The pixels that have been set aside.
    deferred: Vec<[u32; 2]>,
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
            deferred: Vec::new(),
        }
    }

    pub fn shade(&mut self, program: &Program, images: &[View], rows: Range<usize>, target: &mut Target) -> Result<()> {
        if self.registers.len() < program.registers {
            self.registers.resize(program.registers, Register([0; LANES]));
        }
        let width = target.layout.size.width;
        for y in rows {
            self.registers[Y as usize].0.fill(y as u32);
            for left in (0..width).step_by(LANES) {
                let count = LANES.min(width - left);
                let mut deferred = first_lanes(count);
                if width >= NARROW {
                    self.registers[X as usize].0 = std::array::from_fn(|lane| (left + lane) as u32);
                    deferred = self.execute(program, images, deferred, true)?;
                    target.store_run(self.level, &self.registers, &program.outputs, [left, y], count);
                }
                for_each_lane(deferred, |lane| self.deferred.push([(left + lane) as u32, y as u32]));
            }
            while self.deferred.len() >= LANES {
                self.shade_deferred(program, images, target)?;
            }
        }
        if self.deferred.is_empty() { Ok(()) } else { self.shade_deferred(program, images, target) }
    }

    fn shade_deferred(&mut self, program: &Program, images: &[View], target: &mut Target) -> Result<()> {
        let rest = self.deferred.len().saturating_sub(LANES);
        for (lane, &[x, y]) in self.deferred[rest..].iter().enumerate() {
            (self.registers[X as usize].0[lane], self.registers[Y as usize].0[lane]) = (x, y);
        }
        self.execute(program, images, first_lanes(self.deferred.len() - rest), false)?;
        target.store_scattered(self.level, &self.registers, &program.outputs, &self.deferred[rest..]);
        self.deferred.truncate(rest);
        Ok(())
    }

    /// Runs the program for the active lanes, and returns those that it set aside.
    fn execute(&mut self, program: &Program, images: &[View], mut active: Mask, may_defer: bool) -> Result<Mask> {
        let (level, registers) = (self.level, &mut self.registers[..]);
        let (mut next, mut deferred, mut turns) = (0, 0, 0);
        while let Some(instruction) = program.instructions.get(next) {
            next += 1;
            match instruction {
                Instruction::Apply(routine, operands) => routine(level, registers, operands),
                Instruction::Load(load) => self.loader.load(level, load, &images[load.image], active, registers),
                &Instruction::Lookup { array, index, target } => {
                    let (array, indices) = (&program.arrays[array][..], registers[index as usize].0);
                    let entries = registers[target as usize].0.iter_mut().zip(indices);
                    entries.for_each(|(entry, index)| *entry = array.get(index as usize).copied().unwrap_or(0));
                }
                &Instruction::FrameWord { word, target } => {
                    registers[target as usize].0.fill(bytemuck::cast::<_, [u32; 2]>(self.frame)[word])
                }
                &Instruction::Enter { condition, negated, exit, defer_below } => {
                    let holds = dispatch!(level, simd => to_mask(simd, &registers[condition as usize]));
let inside = active & if negated { !holds } else { holds };
                    if inside == 0 {
                        next = exit;
                    } else if may_defer && inside.count_ones() < defer_below {
                        (deferred, active, next) = (deferred | inside, active & !inside, exit);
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
        Ok(deferred)
    }
}

#[inline(always)]
fn to_mask<S: Simd>(simd: S, condition: &Register) -> Mask {
    let mut bits = [0u16; LANES / 16];
    for (bits, lanes) in bits.iter_mut().zip(bytemuck::cast_slice::<u32, i32>(&condition.0).chunks_exact(16)) {
        *bits = mask32x16::from_vector(i32x16::from_slice(simd, lanes)).to_bitmask() as u16;
    }
    bytemuck::cast(bits)
}
