//! Half floats in bulk. The half crate makes a call for every eight, which costs more than converting them, so on x86
//! it gets only what is left over.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};

use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;
use half::slice::HalfFloatSliceExt;

#[inline(always)]
pub fn widen(halves: &[u8], values: &mut [f32]) {
    #[cfg(target_arch = "x86_64")]
    let (halves, values) = match fearless_simd::Level::new().as_avx2() {
        Some(avx2) => {
            let (halves, values) = (halves.as_chunks(), values.as_chunks_mut());
            widen_eights(avx2, halves.0, values.0);
            (halves.1, values.1)
        }
        None => (halves, values),
    };
    if !values.is_empty() {
        cast_slice::<u8, f16>(halves).convert_to_f32_slice(values);
    }
}

/// Rounds to the nearest, and ties to even.
#[inline(always)]
pub fn narrow(values: &[f32], halves: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    let (values, halves) = match fearless_simd::Level::new().as_avx2() {
        Some(avx2) => {
            let (values, halves) = (values.as_chunks(), halves.as_chunks_mut());
            narrow_eights(avx2, values.0, halves.0);
            (values.1, halves.1)
        }
        None => (values, halves),
    };
    if !values.is_empty() {
        cast_slice_mut::<u8, f16>(halves).convert_from_f32_slice(values);
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline]
    fn widen_eights(_avx2: Avx2, halves: &[[u8; 16]], values: &mut [[f32; 8]]) {
        for (halves, values) in halves.iter().zip(values) {
            *values = bytemuck::cast(_mm256_cvtph_ps(bytemuck::cast(*halves)));
        }
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline]
    fn narrow_eights(_avx2: Avx2, values: &[[f32; 8]], halves: &mut [[u8; 16]]) {
        for (values, halves) in values.iter().zip(halves) {
            *halves = bytemuck::cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(bytemuck::cast(*values)));
        }
    }
);
