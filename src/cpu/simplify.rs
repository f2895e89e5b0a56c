//! Builds operations, folding constants and identities on the way. As WGSL allows, floats are taken to be finite.

use super::ir::{Builder, Item, Node, Texel, Value};
use super::op::Op::{self, *};

const ONE: u32 = 1f32.to_bits();
const TWO: u32 = 2f32.to_bits();
const TRUE: u32 = u32::MAX;
const SIGN: u32 = 1 << 31;

impl Builder {
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.ternary(op, a, Value::UNDEFINED, Value::UNDEFINED)
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.ternary(op, a, b, Value::UNDEFINED)
    }

    /// An operation whose second source is the constant with these bits.
    pub fn with_bits(&mut self, op: Op, a: Value, bits: u32) -> Value {
        let constant = self.constant(bits);
        self.binary(op, a, constant)
    }

    pub fn with_float(&mut self, op: Op, a: Value, constant: f32) -> Value {
        self.with_bits(op, a, constant.to_bits())
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.with_bits(Xor, a, TRUE)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        self.with_bits(Xor, a, SIGN)
    }

    pub fn ternary(&mut self, op: Op, mut a: Value, mut b: Value, c: Value) -> Value {
        if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|source| self.bits(source)) {
            return self.constant(op.fold([a, b, c]));
        }
        let commutes = matches!(
            op,
            Add | Mul | Min | Max | Equal | IntAdd | IntMul | IntEqual | SignedMin | SignedMax | And | Or | Xor
        );
        if commutes && (self.bits(a).is_some(), a) > (self.bits(b).is_some(), b) {
            (a, b) = (b, a);
        }
        self.identity(op, a, b, c).unwrap_or_else(|| self.intern(Node::Apply(op, [a, b, c])))
    }

    /// Opens a region that only the lanes in which `condition` holds need.
    pub fn guard(&mut self, condition: Value) {
        let opposite = self.split(Xor, condition).filter(|&(_, bits)| bits == TRUE);
        self.open(Item::Guard {
            condition: opposite.map_or(condition, |(inner, _)| inner),
            negated: opposite.is_some(),
        });
    }

    /// What `value` is in the lanes where `condition` holds.
    pub fn given(&self, condition: Value, value: Value) -> Value {
        match self.node(value) {
            Node::Apply(Select, [own, yes, _]) if own == condition => yes,
            Node::Apply(Select, [own, _, no]) if self.split(Xor, condition) == Some((own, TRUE)) => no,
            _ => value,
        }
    }

    /// The other source and the constant, if `value` applies `op` to a constant.
    fn split(&self, op: Op, value: Value) -> Option<(Value, u32)> {
        let Node::Apply(found, [a, b, _]) = self.node(value) else { return None };
        Some((a, self.bits(b).filter(|_| found == op)?))
    }

    fn identity(&mut self, op: Op, a: Value, b: Value, c: Value) -> Option<Value> {
        Some(match (op, self.bits(b)) {
            (Select, _) => return self.simpler_select(a, b, c),
            (Mix, _) => match self.bits(c) {
                _ if a == b => a,
                Some(0) => a,
                Some(ONE) => b,
                _ => return None,
            },
            (Clamp, Some(low)) => {
                let Node::Apply(Clamp, [_, inner_low, inner_high]) = self.node(a) else { return None };
                let [low, high, inner_low, inner_high] =
                    [low, self.bits(c)?, self.bits(inner_low)?, self.bits(inner_high)?].map(f32::from_bits);
                (low <= inner_low && inner_high <= high).then_some(a)?
            }
            (And | Or | Min | Max, _) if a == b => a,
            (Add, Some(0 | SIGN)) | (Mul | Pow, Some(ONE)) | (IntMul, Some(1)) | (And, Some(TRUE)) => a,
            (IntAdd | Or | Xor | ShiftLeft | SignedShiftRight | UnsignedShiftRight, Some(0)) => a,
            (Mul | IntMul | And, Some(0)) | (Or, Some(TRUE)) => b,
            (Sub, Some(bits)) => self.with_bits(Add, a, bits ^ SIGN),
            (IntSub, Some(bits)) => self.with_bits(IntAdd, a, bits.wrapping_neg()),
            (Pow, Some(TWO)) => self.binary(Mul, a, a),
            // Only a power of two has an exact reciprocal.
            (Div, Some(bits)) if bits << 9 == 0 && f32::from_bits(bits).recip().is_normal() => {
                self.with_float(Mul, a, f32::from_bits(bits).recip())
            }
            (UnsignedDiv, Some(bits)) if bits.is_power_of_two() => self.with_bits(UnsignedShiftRight, a, bits.ilog2()),
            (SignedDiv, Some(bits)) if bits.is_power_of_two() && bits != SIGN => {
                // Shifting rounds down, so a negative dividend is first moved up.
                let sign = self.with_bits(SignedShiftRight, a, 31);
                let bias = self.with_bits(And, sign, bits - 1);
                let biased = self.binary(IntAdd, a, bias);
                self.with_bits(SignedShiftRight, biased, bits.ilog2())
            }
            (IntAdd | IntMul | Xor, Some(outer)) => {
                let (inner, bits) = self.split(op, a)?;
                self.with_bits(op, inner, op.fold([bits, outer, 0]))
            }
            _ => return None,
        })
    }

    fn simpler_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some((opposite, TRUE)) = self.split(Xor, condition) {
            return Some(self.ternary(Select, opposite, no, yes));
        }
        Some(match (self.bits(condition), self.node(yes), self.node(no)) {
            (Some(0), ..) => no,
            (Some(_), ..) => yes,
            _ if yes == no || no == Value::UNDEFINED => yes,
            _ if yes == Value::UNDEFINED => no,
            (_, Node::Apply(Select, [inner, yes, _]), _) if inner == condition => {
                self.ternary(Select, condition, yes, no)
            }
            (_, _, Node::Apply(Select, [inner, _, no])) if inner == condition => {
                self.ternary(Select, condition, yes, no)
            }
            (_, _, Node::Constant(0)) => self.binary(And, condition, yes),
            (_, Node::Constant(TRUE), _) => self.binary(Or, condition, no),
            _ => return None,
        })
    }

    /// The channels of a texel of an image of `size`. Loads clamp anyway, and add a constant offset for free.
    pub fn texel(&mut self, image: usize, size: [usize; 2], at: [Value; 2], channels: usize) -> Vec<Value> {
        let [x, y] = [0, 1].map(|axis| {
            let is_clamped = self.split(SignedMin, at[axis]).filter(|&(_, last)| last as usize == size[axis] - 1);
            let unclamped =
                is_clamped.and_then(|(inner, _)| self.split(SignedMax, inner)).filter(|&(_, first)| first == 0);
            let coordinate = unclamped.map_or(at[axis], |(inner, _)| inner);
            let is_near = |&(_, offset): &(Value, u32)| offset.cast_signed().unsigned_abs() < 1 << 16;
            let (base, offset) = self.split(IntAdd, coordinate).filter(is_near).unwrap_or((coordinate, 0));
            (self.in_register(base), offset.cast_signed())
        });
        (0..channels)
            .map(|channel| self.intern(Node::Texel(Texel { image, at: [x.0, y.0], offset: [x.1, y.1], channel })))
            .collect()
    }
}
