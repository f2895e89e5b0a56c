//! Half floats in bulk. The half crate makes a call for every eight, which costs more than converting them, so on x86
//! it gets only what is left over.

use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;
use half::slice::HalfFloatSliceExt;

/// Converts whole vectors by the widest kernel that the processor has, and gives back the rest of both slices.
macro_rules! after_vectors {
    ($from:ident, $to:ident, $sixteens:ident, $eights:ident) => {{
        #[cfg(target_arch = "x86_64")]
        let ($from, $to) = {
            let level = crate::pixels::simd_level();
            if let Some(avx512) = level.as_avx512() {
                let (from, to) = ($from.as_chunks(), $to.as_chunks_mut());
                x86::$sixteens(avx512, from.0, to.0);
                (from.1, to.1)
            } else if let Some(avx2) = level.as_avx2() {
                let (from, to) = ($from.as_chunks(), $to.as_chunks_mut());
                x86::$eights(avx2, from.0, to.0);
                (from.1, to.1)
            } else {
                ($from, $to)
            }
        };
        ($from, $to)
    }};
}

#[inline(always)]
pub fn widen(halves: &[u8], values: &mut [f32]) {
    let (halves, values) = after_vectors!(halves, values, widen_sixteens, widen_eights);
    if !values.is_empty() {
        cast_slice::<u8, f16>(halves).convert_to_f32_slice(values);
    }
}

/// Rounds to the nearest, and ties to even.
#[inline(always)]
pub fn narrow(values: &[f32], halves: &mut [u8]) {
    let (values, halves) = after_vectors!(values, halves, narrow_sixteens, narrow_eights);
    if !values.is_empty() {
        cast_slice_mut::<u8, f16>(halves).convert_from_f32_slice(values);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        _MM_FROUND_TO_NEAREST_INT as NEAREST, _mm256_cvtph_ps, _mm256_cvtps_ph, _mm512_cvtph_ps, _mm512_cvtps_ph,
    };

    macro_rules! converter {
        ($name:ident: $level:ident, $from:ty => $to:ty, $instruction:expr) => {
            fearless_simd::kernel!(
                #[inline]
                pub fn $name(_level: $level, from: &[$from], to: &mut [$to]) {
                    for (from, to) in from.iter().zip(to) {
                        *to = bytemuck::cast($instruction(bytemuck::cast(*from)));
                    }
                }
            );
        };
    }

    converter!(widen_eights: Avx2, [u8; 16] => [f32; 8], _mm256_cvtph_ps);
    converter!(widen_sixteens: Avx512, [u8; 32] => [f32; 16], _mm512_cvtph_ps);
    converter!(narrow_eights: Avx2, [f32; 8] => [u8; 16], _mm256_cvtps_ph::<NEAREST>);
    converter!(narrow_sixteens: Avx512, [f32; 16] => [u8; 32], _mm512_cvtps_ph::<NEAREST>);
}
