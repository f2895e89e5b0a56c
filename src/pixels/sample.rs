//! The number types that pixels are stored in.

use bytemuck::{cast_slice, cast_slice_mut};

use super::half_float;

/// The largest finite half float.
pub const HALF_MAX: f32 = 65504.0;

/// How one channel of one pixel is stored. Integers span 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sample {
    U8,
    U16,
    F16,
    F32,
}

impl Sample {
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 => 2,
            Self::F32 => 4,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::U8 => "uint8",
            Self::U16 => "uint16",
            Self::F16 => "half",
            Self::F32 => "float",
        }
    }

    /// Widens stored samples. Inlined so that it is compiled for the caller's SIMD level.
    #[inline(always)]
    pub fn load(self, stored: &[u8], values: &mut [f32]) {
        match self {
            Self::U8 => values.iter_mut().zip(stored).for_each(|(value, &code)| *value = f32::from(code) / 255.0),
            Self::U16 => {
                let codes: &[u16] = cast_slice(stored);
                values.iter_mut().zip(codes).for_each(|(value, &code)| *value = f32::from(code) / 65535.0);
            }
            Self::F16 => half_float::widen(stored, values),
            Self::F32 => values.copy_from_slice(cast_slice(stored)),
        }
    }

    /// Rounds values to the nearest stored sample; integers saturate.
    #[inline(always)]
    pub fn store(self, values: &[f32], stored: &mut [u8]) {
        // Adding 2^23 leaves the rounded integer in the low bits, and vectorises where `as` does not.
        let round = |value: f32, largest: f32| (value.clamp(0.0, 1.0) * largest + 8_388_608.0).to_bits();
        match self {
            Self::U8 => stored.iter_mut().zip(values).for_each(|(code, &value)| *code = round(value, 255.0) as u8),
            Self::U16 => {
                let codes: &mut [u16] = cast_slice_mut(stored);
                codes.iter_mut().zip(values).for_each(|(code, &value)| *code = round(value, 65535.0) as u16);
            }
            Self::F16 => half_float::narrow(values, stored),
            Self::F32 => cast_slice_mut(stored).copy_from_slice(values),
        }
    }

    /// Rewrites samples of this type as samples of type `to`.
    #[inline(always)]
    pub fn convert(self, stored: &[u8], to: Self, converted: &mut [u8]) {
        const RUN: usize = 256;
        if self == to {
            return converted.copy_from_slice(stored);
        }
        let mut values = [0.0; RUN];
        for (stored, converted) in stored.chunks(RUN * self.bytes()).zip(converted.chunks_mut(RUN * to.bytes())) {
            let values = &mut values[..stored.len() / self.bytes()];
            self.load(stored, values);
            to.store(values, converted);
        }
    }

    /// Whether every sample is 1. There must be one, and they need not be aligned.
    pub fn is_all_ones(self, stored: &[u8]) -> bool {
        let mut one = [0u32];
        self.fill(cast_slice_mut(&mut one), 1.0);
        let (first, rest) = stored.split_at(self.bytes());
        *first == cast_slice::<u32, u8>(&one)[..self.bytes()] && *rest == stored[..rest.len()]
    }

    /// Sets every sample to `value`.
    pub fn fill(self, stored: &mut [u8], value: f32) {
        let mut one = [0u32];
        self.store(&[value], &mut cast_slice_mut(&mut one)[..self.bytes()]);
        match self.bytes() {
            1 => stored.fill(cast_slice(&one)[0]),
            2 => cast_slice_mut::<u8, u16>(stored).fill(cast_slice(&one)[0]),
            _ => cast_slice_mut(stored).fill(one[0]),
        }
    }
}
