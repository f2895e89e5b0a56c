//! The number types that a TIFF may store, and the nearest of ours.

use bytemuck::cast_slice_mut;
use tiff::tags::SampleFormat;

use crate::formats::codec::CONVERT;
use crate::pixels::Sample;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Stored {
    format: SampleFormat,
    pub bits: usize,
}

impl Stored {
    pub fn new(format: SampleFormat, bits: usize) -> Result<Self> {
        match (format, bits) {
            (SampleFormat::Uint, 1 | 2 | 4 | 8 | 16 | 32 | 64)
            | (SampleFormat::Int, 8 | 16 | 32 | 64)
            | (SampleFormat::IEEEFP, 16 | 32 | 64) => Ok(Self { format, bits }),
            _ => {
                Err(Error::new(format!("TIFF samples of {bits} bits and of this kind are not supported")).hint(CONVERT))
            }
        }
    }

    pub fn is_float(self) -> bool {
        self.format == SampleFormat::IEEEFP
    }

    pub fn sample(self) -> Sample {
        match (self.format, self.bits) {
            (SampleFormat::Uint, ..=8) => Sample::U8,
            (SampleFormat::Uint, 16) => Sample::U16,
            (SampleFormat::IEEEFP, 16) => Sample::F16,
            _ => Sample::F32,
        }
    }

    /// The length of a row of so many samples.
    pub fn bytes_of(self, samples: usize) -> usize {
        (samples * self.bits).div_ceil(8)
    }

    /// Fills `line` with every `step`th sample of a decoded row, from `first`. Integers come to span 0 to 1.
    pub fn pick(self, row: &[u8], first: usize, step: usize, line: &mut [u8]) {
        macro_rules! each {
            ($stored:ty => $to:ty, $convert:expr) => {{
                let samples = row.as_chunks().0[first..].iter().step_by(step).map(|bytes| <$stored>::from_ne_bytes(*bytes));
                cast_slice_mut::<u8, $to>(line).iter_mut().zip(samples).for_each(|(to, sample)| *to = $convert(sample));
            }};
            ($stored:ty) => {
                each!($stored => f32, |code| code as f32 / <$stored>::MAX as f32)
            };
        }
        match (self.format, self.bits) {
            (_, bits @ ..8) => {
                let largest = (1 << bits) - 1;
                for (x, to) in line.iter_mut().enumerate() {
                    let bit = (first + x * step) * bits;
                    *to = (row[bit / 8] >> (8 - bits - bit % 8) & largest) * (255 / largest);
                }
            }
            (SampleFormat::Int, 8) => each!(i8),
            (SampleFormat::Int, 16) => each!(i16),
            (SampleFormat::Int, 32) => each!(i32),
            (SampleFormat::Int, _) => each!(i64),
            (SampleFormat::Uint, 32) => each!(u32),
            (SampleFormat::Uint, 64) => each!(u64),
            (_, 8) => each!(u8 => u8, |same| same),
            (_, 16) => each!(u16 => u16, |same| same),
            (_, 32) => each!(u32 => u32, |same| same),
            _ => each!(f64 => f32, |value| value as f32),
        }
    }
}
