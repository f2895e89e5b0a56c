//! ZIP chunks, the commonest kind, through libdeflate, which is quicker than the exr crate's deflate.
//!
//! A chunk holds its even bytes and then its odd bytes, each as its difference from the one before, plus 128.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use libdeflater::{Compressor, Decompressor};

use crate::pixels::{resize, simd_level};
use crate::{Error, Result};

#[derive(Default)]
pub struct Inflater {
    inflater: Decompressor,
    differences: Vec<u8>,
}

impl Inflater {
    /// Inflates bytes that were compressed as they are. `None` if they are corrupt, or of another length.
    pub fn plain(&mut self, packed: &[u8], bytes: &mut [u8]) -> Option<()> {
        (bytes.is_empty() || self.inflater.zlib_decompress(packed, bytes) == Ok(bytes.len())).then_some(())
    }

    pub fn inflate(&mut self, packed: &[u8], block: &mut [u8]) -> Result<()> {
        resize(&mut self.differences, block.len())?;
        if self.inflater.zlib_decompress(packed, &mut self.differences) != Ok(block.len()) {
            return Err(Error::new("a ZIP chunk is corrupt"));
        }
        dispatch!(simd_level(), simd => restore(simd, &self.differences, block));
        Ok(())
    }
}

/// Sums the differences and puts the bytes back in order. Samples have two or four bytes, so the halves are equal.
#[inline(always)]
fn restore<S: Simd>(simd: S, differences: &[u8], block: &mut [u8]) {
    let (even, odd) = differences.split_at(block.len() / 2);
    let step = |sum: u8, difference: &u8| sum.wrapping_add(difference ^ 128);
    // Starting from 128 cancels the offset of the first byte, which is stored as it is.
    let starts = [128, even.iter().fold(128, step)];
    let [mut even_sum, mut odd_sum] = starts.map(|start| S::u8s::splat(simd, start));
    let len = S::u8s::LEN;
    let (mut even, mut odd, mut runs) =
        (even.chunks_exact(len), odd.chunks_exact(len), block.chunks_exact_mut(2 * len));
    for ((even, odd), run) in (&mut even).zip(&mut odd).zip(&mut runs) {
        let (low, high) = running_sums(simd, even, &mut even_sum).interleave(running_sums(simd, odd, &mut odd_sum));
        low.store_slice(&mut run[..len]);
        high.store_slice(&mut run[len..]);
    }
    let mut sums = [even_sum[0], odd_sum[0]];
    for ((even, odd), pair) in even.remainder().iter().zip(odd.remainder()).zip(runs.into_remainder().as_chunks_mut().0)
    {
        sums = [step(sums[0], even), step(sums[1], odd)];
        *pair = sums;
    }
}

/// Sums within each block of 16 bytes, where shifts are cheap, and then across the blocks of a vector.
#[inline(always)]
fn running_sums<S: Simd>(simd: S, differences: &[u8], carried: &mut S::u8s) -> S::u8s {
    let (zero, mut sums) = (S::u8s::splat(simd, 0), S::u8s::from_slice(simd, differences) ^ 128);
    sums += zero.slide_within_blocks::<15>(sums);
    sums += zero.slide_within_blocks::<14>(sums);
    sums += zero.slide_within_blocks::<12>(sums);
    sums += zero.slide_within_blocks::<8>(sums);
    let own_block = sums.swizzle_dyn_within_blocks(S::u8s::splat(simd, 15));
    let mut blocks = own_block + own_block.shift_elements_right::<16>(0);
    blocks += blocks.shift_elements_right::<32>(0);
    sums += blocks - own_block + *carried;
    *carried += blocks.swizzle_dyn(S::u8s::splat(simd, S::u8s::LEN as u8 - 1));
    sums
}

pub struct Deflater {
    deflater: Compressor,
    differences: Vec<u8>,
}

impl Deflater {
    pub fn new(deflater: Compressor) -> Self {
        Self { deflater, differences: Vec::new() }
    }

    /// Compresses a block in its own place. One that would not shrink is stored as it is.
    pub fn deflate<'a>(&mut self, block: &'a mut [u8]) -> Result<&'a [u8]> {
        let (pairs, len) = (block.as_chunks::<2>().0, block.len());
        resize(&mut self.differences, len)?;
        let (even, odd) = self.differences.split_at_mut(pairs.len());
        let difference = |byte: u8, before: u8| byte.wrapping_sub(before) ^ 128;
        [even[0], odd[0]] = [pairs[0][0], difference(pairs[0][1], pairs[pairs.len() - 1][0])];
        for ((even, odd), (pair, before)) in even[1..].iter_mut().zip(&mut odd[1..]).zip(pairs[1..].iter().zip(pairs)) {
            [*even, *odd] = [difference(pair[0], before[0]), difference(pair[1], before[1])];
        }
        let packed = self.deflater.zlib_compress(&self.differences, &mut block[..len - 1]).unwrap_or_else(|_| {
            dispatch!(simd_level(), simd => restore(simd, &self.differences, block));
            len
        });
        Ok(&block[..packed])
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;

    #[test]
    fn every_vector_width_restores_a_block() {
        let mut levels = vec![Level::new(), Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        let mut random = fastrand::Rng::with_seed(1);
        for len in (2..600).step_by(14) {
            let block: Vec<u8> = (0..len).map(|_| random.u8(..)).collect();
            let halves: Vec<u8> = block.iter().step_by(2).chain(block[1..].iter().step_by(2)).copied().collect();
            let steps = halves.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]).wrapping_add(128));
            let differences: Vec<u8> = [halves[0]].into_iter().chain(steps).collect();
            // Noise does not shrink, so it must come back as it was.
            let mut deflater = Deflater::new(Compressor::default());
            assert_eq!((deflater.deflate(&mut block.clone()), &deflater.differences), (Ok(&block[..]), &differences));
            for &level in &levels {
                let mut restored = vec![0; len];
                dispatch!(level, simd => restore(simd, &differences, &mut restored));
                assert_eq!(restored, block);
            }
        }
    }
}
