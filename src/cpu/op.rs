//! The engine's operations on 32-bit lanes. Each is written once, for every SIMD level and for constant folding.
//!
//! A boolean is a lane of all ones or all zeros.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16, u32x16};

use super::lanes::{FEW_LANES, LANES};
use super::math;
use crate::pixels::simd_level;

/// One value for every pixel of a strip.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Register(pub [u32; LANES]);

/// The same memory as registers of `N` lanes.
#[inline(always)]
pub fn bank<const N: usize>(registers: &mut [Register]) -> &mut [[u32; N]] {
    bytemuck::cast_slice_mut(registers).as_chunks_mut().0
}

/// An operation, where it writes, and what it reads: register numbers, or the bits of constants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation {
    /// The [`Op`] times eight, plus bit n if source n is a constant or unused.
    code: u16,
    target: u32,
    sources: [u32; 3],
}

impl Operation {
    pub fn new(op: Op, sources: [Source; 3], target: u32) -> Self {
        let is_constant = |source: usize| matches!(sources[source], Source::Constant(_)) || source >= op.arity();
        let constants: u16 = (0..3).map(|source| u16::from(is_constant(source)) << source).sum();
        let sources = sources.map(|(Source::Register(word) | Source::Constant(word))| word);
        Self { code: op as u16 * 8 + constants, target, sources }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Register(u32),
    Constant(u32),
}

impl Source {
    /// Sixteen lanes, from `lane` on.
    #[inline(always)]
    pub fn vector<S: Simd, const N: usize>(self, simd: S, registers: &[[u32; N]], lane: usize) -> u32x16<S> {
        match self {
            Self::Register(register) => u32x16::from_slice(simd, &registers[register as usize][lane..lane + 16]),
            Self::Constant(bits) => u32x16::splat(simd, bits),
        }
    }
}

/// Applies operations to a strip, one after another.
#[inline(never)]
pub fn run<const N: usize>(level: Level, operations: &[Operation], registers: &mut [[u32; N]]) {
    dispatch!(level, simd => for operation in operations {
        apply(simd, operation, registers);
    });
}

/// A vector of lanes, seen as any type.
#[derive(Clone, Copy)]
struct Lanes<S: Simd>(u32x16<S>);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn f(self) -> f32x16<S> {
        self.0.bitcast()
    }

    #[inline(always)]
    fn i(self) -> i32x16<S> {
        self.0.bitcast()
    }

    /// For what no SIMD unit does.
    #[inline(always)]
    fn each(self, other: Self, scalar: impl Fn(u32, u32) -> u32) -> u32x16<S> {
        u32x16::from_fn(self.0.simd, |lane| scalar(self.0[lane], other.0[lane]))
    }
}

trait Formula {
    fn apply<S: Simd>(sources: [Lanes<S>; 3]) -> u32x16<S>;
}

#[inline(always)]
fn over_strip<S: Simd, F: Formula, const CONSTANTS: u16, const N: usize>(
    simd: S,
    operation: &Operation,
    registers: &mut [[u32; N]],
) {
    let source = |index: usize| match CONSTANTS >> index & 1 {
        0 => Source::Register(operation.sources[index]),
        _ => Source::Constant(operation.sources[index]),
    };
    let (a, b, c, target) = (source(0), source(1), source(2), operation.target);
    for vector in 0..N / 16 {
        let lane = 16 * vector;
        let sources = [
            Lanes(a.vector(simd, registers, lane)),
            Lanes(b.vector(simd, registers, lane)),
            Lanes(c.vector(simd, registers, lane)),
        ];
        F::apply(sources).store_slice(&mut registers[target as usize][lane..lane + 16]);
    }
}

/// Tests for each mix of registers and constants that an operation with these sources can have.
macro_rules! variants {
    ($context:tt $a:ident) => { variants!(@ $context 6 7) };
    ($context:tt $a:ident $b:ident) => { variants!(@ $context 4 5 6 7) };
    ($context:tt $a:ident $b:ident $c:ident) => { variants!(@ $context 0 1 2 3 4 5 6 7) };
    (@ ($name:ident $simd:ident $operation:ident $registers:ident) $($constants:literal)*) => {$(
        if $operation.code == Op::$name as u16 * 8 + $constants {
            return over_strip::<S, This, $constants, N>($simd, $operation, $registers);
        }
    )*};
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($($source:ident),+) = $result:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $name),* }

        impl Op {
            pub fn arity(self) -> usize {
                match self { $(Self::$name => [$(stringify!($source)),+].len()),* }
            }
        }

        /// The compiler makes one jump table of all these tests.
        #[inline(always)]
        fn apply<S: Simd, const N: usize>(simd: S, operation: &Operation, registers: &mut [[u32; N]]) {
            $({
                struct This;
                impl Formula for This {
                    #[inline(always)]
                    fn apply<S: Simd>([$($source,)+ ..]: [Lanes<S>; 3]) -> u32x16<S> {
                        $result.bitcast()
                    }
                }
                variants!(($name simd operation registers) $($source)+);
            })*
        }
    };
}

operations! {
    Copy(a) = a.0;
    Select(condition, yes, no) = mask32x16::from_vector(condition.i()).select(yes.0, no.0);

    Add(a, b) = (a.f() + b.f());
    Sub(a, b) = (a.f() - b.f());
    Mul(a, b) = (a.f() * b.f());
    Div(a, b) = (a.f() / b.f());
    Abs(a) = a.f().abs();
    /// Exact at both ends, however far apart they are.
    Mix(a, b, share) = share.f().mul_add(b.f(), (-share.f()).mul_add(a.f(), a.f()));
    Min(a, b) = a.f().min(b.f());
    Max(a, b) = a.f().max(b.f());
    Clamp(a, low, high) = a.f().max(low.f()).min(high.f());
    Sqrt(a) = a.f().sqrt();
    Floor(a) = a.f().floor();
    Ceil(a) = a.f().ceil();
    Trunc(a) = a.f().trunc();
    Round(a) = a.f().round_ties_even();
    Exp2(a) = math::exp2(a.f());
    Log2(a) = math::log2(a.f(), f32::NEG_INFINITY);
    Pow(a, b) = math::exp2(math::log2(a.f(), -1e30) * b.f());
    Less(a, b) = a.f().simd_lt(b.f()).to_vector();
    LessEqual(a, b) = a.f().simd_le(b.f()).to_vector();
    Equal(a, b) = a.f().simd_eq(b.f()).to_vector();

    IntAdd(a, b) = (a.0 + b.0);
    IntSub(a, b) = (a.0 - b.0);
    IntMul(a, b) = (a.0 * b.0);
    IntEqual(a, b) = a.0.simd_eq(b.0).to_vector();
    /// WGSL defines a division that fails as its dividend.
    SignedDiv(a, b) = a.each(b, |a, b| a.cast_signed().checked_div(b.cast_signed()).map_or(a, i32::cast_unsigned));
    SignedMin(a, b) = a.i().min(b.i());
    SignedMax(a, b) = a.i().max(b.i());
    SignedLess(a, b) = a.i().simd_lt(b.i()).to_vector();
    UnsignedDiv(a, b) = a.each(b, |a, b| a.checked_div(b).unwrap_or(a));
    UnsignedMin(a, b) = a.0.min(b.0);
    UnsignedMax(a, b) = a.0.max(b.0);
    UnsignedLess(a, b) = a.0.simd_lt(b.0).to_vector();

    And(a, b) = (a.0 & b.0);
    Or(a, b) = (a.0 | b.0);
    Xor(a, b) = (a.0 ^ b.0);
    ShiftLeft(a, b) = (a.0 << (b.0 & 31));
    SignedShiftRight(a, b) = (a.i() >> (b.i() & 31));
    UnsignedShiftRight(a, b) = (a.0 >> (b.0 & 31));
    CountOnes(a) = a.0.count_ones();
    ReverseBits(a) = a.0.reverse_bits();

    /// Saturates at the last floats that fit, as WGSL says.
    FloatToSigned(a) = a.f().max(-2_147_483_648.0).min(2_147_483_520.0).to_int::<i32x16<S>>();
    FloatToUnsigned(a) = a.f().max(0.0).min(4_294_967_040.0).to_int::<u32x16<S>>();
    SignedToFloat(a) = a.i().to_float::<f32x16<S>>();
    UnsignedToFloat(a) = a.0.to_float::<f32x16<S>>();

    // Pairs that the optimiser fuses. An operation costs what it loads and stores, so a pair is little dearer than one.
    MulAdd(a, b, c) = a.f().mul_add(b.f(), c.f());
    MulSub(a, b, c) = a.f().mul_sub(b.f(), c.f());
    /// c − a·b
    SubMul(a, b, c) = (-a.f()).mul_add(b.f(), c.f());
    IntMulAdd(a, b, c) = (a.0 * b.0 + c.0);
    AddAdd(a, b, c) = (a.f() + b.f() + c.f());
    AddSub(a, b, c) = (a.f() + b.f() - c.f());
    MinMin(a, b, c) = a.f().min(b.f()).min(c.f());
    MaxMax(a, b, c) = a.f().max(b.f()).max(c.f());
    SubAbs(a, b) = (a.f() - b.f()).abs();
    SubMulAbs(a, b, c) = (-a.f()).mul_add(b.f(), c.f()).abs();
    AbsLess(a, b) = a.f().abs().simd_lt(b.f()).to_vector();
}

impl Op {
    /// The result for constant sources, by the very code that computes it at run time.
    pub fn fold(self, sources: [u32; 3]) -> u32 {
        let mut result = [[0; FEW_LANES]];
        run(simd_level(), &[Operation::new(self, sources.map(Source::Constant), 0)], &mut result);
        result[0][0]
    }

    /// Roughly how many additions take as long.
    pub fn cost(self) -> usize {
        match self {
            Self::Div | Self::Sqrt => 3,
            Self::Exp2 | Self::Log2 => 5,
            Self::Pow => 10,
            Self::SignedDiv | Self::UnsignedDiv => 40,
            _ => 1,
        }
    }
}
