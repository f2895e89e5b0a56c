//! Runs a program's instructions over one strip.
//!
//! Lanes that do not take a branch compute nonsense that nothing uses. When few take it, they are either set aside for
//! the caller to run again, or packed into a narrow strip for the length of the branch.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, mask32x16};

use super::gather::Gatherer;
use super::load::Loader;
use super::view::View;
use crate::cpu::lanes::{FEW_LANES, LANES, Mask};
use crate::cpu::op::{self, Register};
use crate::cpu::program::{Border, Instruction, Program, Y};
use crate::{Error, Result};

/// How many turns all the loops of one strip may take.
const MAX_TURNS: u32 = 1 << 20;
/// How many times a pixel may be set aside.
pub const TIERS: usize = 2;

/// The lanes that were set aside, at a branch of the top level and at one further in.
pub type Deferred = [Mask; TIERS];

pub fn first_lanes(count: usize) -> Mask {
    Mask::MAX >> (LANES - count)
}

#[inline(always)]
pub fn for_each_lane(mask: Mask, mut visit: impl FnMut(usize)) {
    for (first, mut bits) in [(0, mask as u64), (64, (mask >> 64) as u64)] {
        while bits != 0 {
            visit(first + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

/// What a strip is to run, and on what.
#[derive(Clone, Copy)]
pub struct Strip<'a> {
    pub level: Level,
    pub program: &'a Program,
    pub images: &'a [View<'a>],
    /// The words of the frame's values.
    pub frame: &'a [u32],
    /// How often the strip's pixels have been set aside. At 0 they lie side by side.
    pub tier: usize,
}

/// Runs strips of `N` lanes.
pub struct Interpreter<const N: usize> {
    pub registers: Vec<Register>,
    loader: Loader,
    gatherer: Gatherer<N>,
    /// The active lanes outside each region that we are in.
    outer_masks: Vec<Mask>,
    turns: u32,
    narrow: Option<Box<Interpreter<FEW_LANES>>>,
}

impl<const N: usize> Interpreter<N> {
    pub fn new() -> Self {
        Self {
            registers: Vec::new(),
            loader: Loader::new(),
            gatherer: Gatherer::new(),
            outer_masks: Vec::new(),
            turns: 0,
            narrow: None,
        }
    }

    pub fn make_room(&mut self, program: &Program) {
        let len = (program.registers * N).div_ceil(LANES).max(self.registers.len());
        self.registers.resize(len, Register([0; LANES]));
    }

    /// Runs the whole program for the active lanes.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, task: &Strip, active: Mask) -> Result<Deferred> {
        self.turns = 0;
        self.run_with(simd, task, 0..task.program.instructions.len(), active)
    }

    #[inline(never)]
    fn run_part(&mut self, task: &Strip, part: Range<usize>, active: Mask) -> Result<Deferred> {
        dispatch!(task.level, simd => self.run_with(simd, task, part, active))
    }

    #[inline(always)]
    fn run_with<S: Simd>(&mut self, simd: S, task: &Strip, part: Range<usize>, mut active: Mask) -> Result<Deferred> {
        let Strip { level, program, images, frame, tier } = *task;
        let (mut next, mut deferred) = (part.start, [0; TIERS]);
        while let Some(instruction) = program.instructions[..part.end].get(next) {
            let registers = op::bank::<N>(&mut self.registers);
            next += 1;
            match *instruction {
                Instruction::Apply(ref operations) => op::run(level, operations, registers),
                Instruction::Load(ref load) => {
                    let image = &images[load.image];
                    if cfg!(debug_assertions) && N == LANES {
                        let [rows, own] = [load.at[1], Y].map(|register| &registers[register as usize]);
                        for_each_lane(active, |lane| image.check_footprint(rows[lane], load.row_offset, own[lane]));
                    }
                    if N != LANES || !self.loader.load(simd, load, image, tier == 0, op::bank(&mut self.registers)) {
                        self.gatherer.load(simd, load, image, op::bank(&mut self.registers));
                    }
                }
                Instruction::Lookup { array, index, target } => {
                    let (array, indices) = (&program.arrays[array][..], registers[index as usize]);
                    let entries = registers[target as usize].iter_mut().zip(indices);
                    entries.for_each(|(entry, index)| *entry = array.get(index as usize).copied().unwrap_or(0));
                }
                Instruction::Tabulated { curve, texel, target } => {
                    program.curves[curve].apply(registers, texel, target)
                }
                Instruction::FrameWord { word, target } => registers[target as usize].fill(frame[word]),
                Instruction::Enter { condition, negated, exit, defer_below, ref border } => {
                    let holds = to_mask(simd, &registers[condition as usize]);
                    let inside = active & if negated { !holds } else { holds };
                    let (count, is_nested) = (inside.count_ones(), N != LANES || !self.outer_masks.is_empty());
                    let leaving = match border {
                        _ if count == 0 => 0,
                        _ if tier < TIERS && count < defer_below => {
                            deferred[tier.max(is_nested.into())] |= inside;
                            inside
                        }
                        Some(border) if N == LANES && count as usize <= FEW_LANES => {
                            let lanes = self.run_packed(task, next..exit - 1, border, inside)?;
                            deferred[TIERS - 1] |= lanes;
                            lanes
                        }
                        _ => {
                            self.outer_masks.push(std::mem::replace(&mut active, inside));
                            continue;
                        }
                    };
                    self.outer_masks.iter_mut().for_each(|outer| *outer &= !leaving);
                    (active, next) = (active & !leaving, exit);
                }
                Instruction::Leave => active = self.outer_masks.pop().expect("regions are balanced"),
                Instruction::Repeat { start } => {
                    (active, next) = (self.outer_masks.pop().expect("regions are balanced"), start);
                    self.turns += 1;
                    if self.turns > MAX_TURNS {
                        return Err(Error::new(format!("a loop has not ended after {MAX_TURNS} turns"))
                            .hint("check the shader's loop conditions"));
                    }
                }
            }
        }
        Ok(deferred)
    }

    /// Runs a region for a few lanes in a narrow strip, and returns those of them that it set aside.
    #[inline(always)]
    fn run_packed(&mut self, task: &Strip, region: Range<usize>, border: &Border, lanes: Mask) -> Result<Mask> {
        let (mut places, mut count) = ([0u8; FEW_LANES], 0);
        for_each_lane(lanes, |lane| {
            places[count] = lane as u8;
            count += 1;
        });
        let narrow = self.narrow.get_or_insert_with(|| Box::new(Interpreter::new()));
        narrow.make_room(task.program);
        let wide = op::bank::<N>(&mut self.registers);
        for &register in &border.inputs {
            let (from, to) =
                (&wide[register as usize], &mut op::bank::<FEW_LANES>(&mut narrow.registers)[register as usize]);
            to.iter_mut().zip(places).for_each(|(to, place)| *to = from[usize::from(place) % N]);
        }
        narrow.turns = self.turns;
        let deferred = narrow.run_part(task, region, first_lanes(count))?;
        self.turns = narrow.turns;
        for &register in &border.outputs {
            let (from, to) =
                (&op::bank::<FEW_LANES>(&mut narrow.registers)[register as usize], &mut wide[register as usize]);
            from.iter().zip(&places[..count]).for_each(|(&from, &place)| to[usize::from(place) % N] = from);
        }
        let mut leaving = 0;
        for_each_lane(deferred[TIERS - 1], |lane| leaving |= 1 << places[lane]);
        Ok(leaving)
    }
}

#[inline(always)]
fn to_mask<S: Simd, const N: usize>(simd: S, condition: &[u32; N]) -> Mask {
    let mut halves = [0u64; 2];
    for (vector, lanes) in bytemuck::cast_slice::<u32, i32>(condition).chunks_exact(16).enumerate() {
        halves[vector / 4] |= mask32x16::from_vector(i32x16::from_slice(simd, lanes)).to_bitmask() << (vector % 4 * 16);
    }
    Mask::from(halves[1]) << 64 | Mask::from(halves[0])
}
