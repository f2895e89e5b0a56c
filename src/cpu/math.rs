//! Exponential and logarithm, within WGSL's rules for accuracy. The polynomials are minimax fits.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

/// Evaluates a polynomial whose coefficients run from the highest power down.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f32x16<S>, coefficients: [f32; N]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

#[inline(always)]
pub fn exp2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    /// Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.max(-127.0).min(128.0);
    let shifted = x + ROUNDER;
    let fraction = x - (shifted - ROUNDER);
    // Relative error 2.4e-7 for a fraction within ±½.
    let power =
        polynomial(fraction, [0.001_326_474_4, 0.009_671_522, 0.055_507_34, 0.240_222_42, std::f32::consts::LN_2, 1.0]);
    (power.bitcast::<i32x16<S>>() + (shifted.bitcast::<i32x16<S>>() << 23)).bitcast()
}

/// Gives `of_zero` for anything below the smallest normal float.
#[inline(always)]
pub fn log2<S: Simd>(x: f32x16<S>, of_zero: f32) -> f32x16<S> {
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let mantissa: f32x16<S> = (bits - (exponent << 23)).bitcast();
    // An odd series in this ratio has an absolute error of 3e-8 for a mantissa from √½ to √2.
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let log = polynomial(ratio * ratio, [0.598_978_04, 0.961_470_66, 2.885_391_2])
        .mul_add(ratio, exponent.to_float::<f32x16<S>>());
    x.simd_lt(f32::MIN_POSITIVE).select(f32x16::splat(x.simd, of_zero), log)
}
