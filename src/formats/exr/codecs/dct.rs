//! The lossy part of DWA: blocks of 8×8 cosines, of luma and chroma on a perceptual curve.
//!
//! Each lane of a vector has a block of its own, so the transform needs no transposing.

use std::sync::LazyLock;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use half::f16;

use crate::pixels::{Sample, simd_level};

/// How many blocks are decoded together.
pub const BLOCKS: usize = 16;

/// For each of a block's 64 places, row by row, a value for each of the blocks.
type Batch<T> = [[T; BLOCKS]; 64];

/// The place of each coefficient, in the order in which they are stored.
const ZIGZAG: [u8; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21,
    28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54,
    47, 55, 62, 63,
];

/// For each half float on the curve, the light that it stands for: a power of 2.2 up to 1, and an exponential above.
pub static TO_LINEAR: LazyLock<Box<[u16; 1 << 16]>> = LazyLock::new(|| {
    let mut table: Box<[u16; 1 << 16]> = bytemuck::zeroed_box();
    for bits in 1..f16::INFINITY.to_bits() {
        let value = f16::from_bits(bits).to_f32();
        let light = f16::from_f32(if value <= 1.0 { value.powf(2.2) } else { 9.025_013f32.powf(value - 1.0) });
        (table[usize::from(bits)], table[usize::from(bits | 0x8000)]) = (light.to_bits(), (-light).to_bits());
    }
    table
});

/// Blocks of up to three channels.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(64))]
pub struct Blocks {
    /// Half floats: coefficients before [`Self::transform`], and pixels after.
    pub halves: [Batch<u16>; 3],
    floats: [Batch<f32>; 3],
}

impl Blocks {
    /// Reads one block's coefficients into zeros, taking its AC ones off `ac`. `None` if those run out.
    #[inline(always)]
    pub fn read(&mut self, channel: usize, block: usize, dc: u16, ac: &mut &[u16]) -> Option<()> {
        let (coefficients, mut position) = (&mut self.halves[channel], 1);
        coefficients[0][block] = dc;
        while position < 64 {
            // A high byte of all ones marks a run of zeros, and one of no length ends the block.
            let word = *ac.split_off_first()?;
            let is_run = word >= 0xff00;
            coefficients[usize::from(ZIGZAG[position]) % 64][block] = std::hint::select_unpredictable(is_run, 0, word);
            position += std::hint::select_unpredictable(is_run, usize::from((word as u8).wrapping_sub(1)) + 1, 1);
        }
        Some(())
    }

    /// Three channels are luma and two chromas, and become red, green and blue.
    pub fn transform(&mut self, channels: usize) {
        let (halves, floats) = (&mut self.halves[..channels], &mut self.floats[..channels]);
        dispatch!(simd_level(), simd => {
            Sample::F16.load(cast_slice(halves), cast_slice_mut(floats));
            for batch in floats.iter_mut() {
                for row in 0..8 {
                    inverse(simd, batch, 8 * row, 1);
                }
                for column in 0..8 {
                    inverse(simd, batch, column, 8);
                }
            }
            if let [first, second, third] = floats {
                let pixels = first.as_flattened_mut().iter_mut().zip(second.as_flattened_mut()).zip(third.as_flattened_mut());
                for ((luma, blue), red) in pixels {
                    [*luma, *blue, *red] = [*luma + 1.5747 * *red, *luma - 0.1873 * *blue - 0.4682 * *red, *luma + 1.8556 * *blue];
                }
            }
            Sample::F16.store(cast_slice(floats), cast_slice_mut(halves));
        });
    }
}

/// The inverse DCT of eight places. It fuses no multiplication, so that every processor gives the same bits.
#[inline(always)]
fn inverse<S: Simd>(simd: S, batch: &mut Batch<f32>, first: usize, step: usize) {
    /// Half the cosine of each sixteenth of a half turn, as OpenEXR rounds it.
    const C: [f32; 8] =
        [0.5, 0.490_392_7, 0.461_939_8, 0.415_734_9, 0.353_553_6, 0.277_785_5, 0.191_342_2, 0.097_545_73];
    let mut x = [f32x16::splat(simd, 0.0); 8];
    for (index, x) in x.iter_mut().enumerate() {
        *x = f32x16::from_slice(simd, &batch[first + index * step]);
    }
    let (sum, difference) = (x[0] * C[4] + x[4] * C[4], x[0] * C[4] - x[4] * C[4]);
    let (outer, inner) = (x[2] * C[2] + x[6] * C[6], x[2] * C[6] - x[6] * C[2]);
    let even = [sum + outer, difference + inner, difference - inner, sum - outer];
    let odd = [
        (x[1] * C[1] + x[3] * C[3]) + (x[5] * C[5] + x[7] * C[7]),
        (x[1] * C[3] - x[3] * C[7]) - (x[5] * C[1] + x[7] * C[5]),
        (x[1] * C[5] - x[3] * C[1]) + (x[5] * C[7] + x[7] * C[3]),
        (x[1] * C[7] - x[3] * C[5]) + (x[5] * C[3] - x[7] * C[1]),
    ];
    for index in 0..4 {
        (even[index] + odd[index]).store_slice(&mut batch[first + index * step]);
        (even[index] - odd[index]).store_slice(&mut batch[first + (7 - index) * step]);
    }
}
