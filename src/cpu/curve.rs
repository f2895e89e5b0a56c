//! A function of one 8- or 16-bit sample, as a table of its results.

use bytemuck::{cast_slice, cast_slice_mut};

use super::lanes::LANES;
use super::op::{self, Operation, Register};
use crate::pixels::{Sample, simd_level};

pub const ENTRIES: usize = 1 << 16;

#[derive(Debug)]
pub struct Curve {
    pub sample: Sample,
    /// From the texel in register 0, each into the next register.
    pub operations: Vec<Operation>,
    /// The result for each stored sample.
    entries: Box<[u32; ENTRIES]>,
}

impl Curve {
    pub fn new(sample: Sample, operations: Vec<Operation>) -> Self {
        let mut entries: Box<[u32; ENTRIES]> = bytemuck::zeroed_box();
        let mut registers = vec![Register([0; LANES]); operations.len() + 1];
        let strips = entries[..1 << (8 * sample.bytes())].chunks_exact_mut(LANES);
        for (first, entries) in (0..).step_by(LANES).zip(strips) {
            let codes: [u16; LANES] = std::array::from_fn(|lane| (first + lane) as u16);
            let bytes = codes.map(|code| code as u8);
            let stored = if sample == Sample::U8 { &bytes } else { cast_slice(&codes) };
            sample.load(stored, cast_slice_mut(&mut registers[0].0));
            op::run(simd_level(), &operations, op::bank::<LANES>(&mut registers));
            entries.copy_from_slice(&registers[operations.len()].0);
        }
        Self { sample, operations, entries }
    }

    pub fn results(&self) -> &[f32] {
        cast_slice(&self.entries[..])
    }

    #[inline(always)]
    pub fn apply<const N: usize>(&self, registers: &mut [[u32; N]], texel: u32, target: u32) {
        let mut codes = [0u16; N];
        let stored = &mut cast_slice_mut(&mut codes)[..N * self.sample.bytes()];
        self.sample.store(cast_slice(&registers[texel as usize]), stored);
        let results = &mut registers[target as usize];
        match self.sample {
            Sample::U8 => self.look_up::<u8, N>(stored, results),
            _ => self.look_up::<u16, N>(&codes, results),
        }
    }

    #[inline(always)]
    fn look_up<T: Copy + Into<usize>, const N: usize>(&self, codes: &[T], results: &mut [u32; N]) {
        results.iter_mut().zip(&codes[..N]).for_each(|(result, &code)| *result = self.entries[code.into()]);
    }
}
