//! Loads whose lanes lie anywhere.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};

use super::view::View;
use crate::cpu::op::Source;
use crate::cpu::program::{Load, Use};
use crate::pixels::{Layout, Sample};

/// Room to work in, with one value for each lane.
#[repr(align(64))]
pub struct Gatherer<const N: usize> {
    /// The index of the first channel of each lane's texel.
    texels: [u32; N],
    stored: [u16; N],
    tap: [f32; N],
}

impl<const N: usize> Gatherer<N> {
    pub fn new() -> Self {
        Self { texels: [0; N], stored: [0; N], tap: [0.0; N] }
    }

    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, load: &Load, image: &View, registers: &mut [[u32; N]]) {
        let Layout { size, sample, .. } = image.layout;
        let mut located = None;
        for line in &load.lines {
            let samples = &image.bytes[line.channel * size.width * sample.bytes()..];
            for index in 0..line.taps.len() {
                let offset = line.taps.offset(index);
                if located.replace(offset) != Some(offset) {
                    let at = load.at.map(|register| &registers[register as usize]);
                    self.locate(simd, image, at, [offset, load.row_offset]);
                }
                let values = match &line.taps {
                    Use::Each(taps) => cast_slice_mut(&mut registers[taps[index].1 as usize]),
                    Use::Sum { .. } => &mut self.tap[..],
                };
                match sample {
                    Sample::F32 => gather::<f32, N>(cast_slice(samples), &self.texels, values),
                    Sample::F16 | Sample::U16 => gather(cast_slice(samples), &self.texels, &mut self.stored),
                    Sample::U8 => gather(samples, &self.texels, cast_slice_mut(&mut self.stored)),
                }
                if sample != Sample::F32 {
                    sample.load(&cast_slice(&self.stored)[..N * sample.bytes()], values);
                }
                if let Use::Sum { ref weights, onto, target } = line.taps {
                    let onto = if index == 0 { onto } else { Source::Register(target) };
                    for lane in (0..N).step_by(16) {
                        let tap = f32x16::from_slice(simd, &self.tap[lane..lane + 16]);
                        let weight = weights[index].1.vector(simd, registers, lane).bitcast::<f32x16<S>>();
                        let sum = tap.mul_add(weight, onto.vector(simd, registers, lane).bitcast::<f32x16<S>>());
                        sum.store_slice(cast_slice_mut(&mut registers[target as usize][lane..lane + 16]));
                    }
                }
            }
        }
    }

    /// Finds the texel nearest to `at + offset`.
    #[inline(always)]
    fn locate<S: Simd>(&mut self, simd: S, image: &View, at: [&[u32; N]; 2], offset: [i32; 2]) {
        #[inline(always)]
        fn nearest<S: Simd>(simd: S, lanes: &[u32], offset: i32, len: usize) -> u32x16<S> {
            let place = u32x16::from_slice(simd, lanes).bitcast::<i32x16<S>>() + offset;
            place.max(0).min(len as i32 - 1).bitcast()
        }
        let Layout { size, channels, .. } = image.layout;
        for lane in (0..N).step_by(16) {
            let x = nearest(simd, &at[0][lane..lane + 16], offset[0], size.width);
            let y = nearest(simd, &at[1][lane..lane + 16], offset[1], size.height);
            let texel = (y & image.row_mask as u32) * (channels * size.width) as u32 + x;
            texel.store_slice(&mut self.texels[lane..lane + 16]);
        }
    }
}

#[inline(always)]
fn gather<T: Pod, const N: usize>(samples: &[T], texels: &[u32; N], gathered: &mut [T]) {
    for (run, texels) in gathered[..N].as_chunks_mut::<16>().0.iter_mut().zip(texels.as_chunks::<16>().0) {
        for lane in 0..16 {
            run[lane] = samples[texels[lane] as usize];
        }
    }
}
