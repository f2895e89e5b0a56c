//! Operators and conversions.

use naga::ScalarKind::{self, Bool, Float, Sint, Uint};
use naga::{BinaryOperator, TypeInner, UnaryOperator};

use super::expression::component;
use super::state::Lowerer;
use crate::cpu::ir::Value;
use crate::cpu::op::Op;

/// The operation for floats, for signed integers or for unsigned ones.
pub fn by_kind(kind: ScalarKind, [float, signed, unsigned]: [Op; 3]) -> Op {
    match kind {
        Float => float,
        Sint => signed,
        _ => unsigned,
    }
}

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, op: UnaryOperator, kind: ScalarKind, a: Value) -> Value {
        match (op, kind) {
            (UnaryOperator::Negate, Float) => self.ir.negate(a),
            (UnaryOperator::Negate, _) => self.ir.with_bits(Op::IntMul, a, u32::MAX),
            (UnaryOperator::LogicalNot | UnaryOperator::BitwiseNot, _) => self.ir.not(a),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOperator,
        kind: ScalarKind,
        types: [&TypeInner; 2],
        [left, right]: [Vec<Value>; 2],
    ) -> Vec<Value> {
        // The length of the rows on the left, and of the columns on the right.
        let inner = match (op, types) {
            (
                BinaryOperator::Multiply,
                [TypeInner::Matrix { columns, .. }, TypeInner::Vector { .. } | TypeInner::Matrix { .. }],
            ) => *columns as usize,
            (BinaryOperator::Multiply, [TypeInner::Vector { size, .. }, TypeInner::Matrix { .. }]) => *size as usize,
            _ => {
                return (0..left.len().max(right.len()))
                    .map(|index| self.scalar(op, kind, component(&left, index), component(&right, index)))
                    .collect();
            }
        };
        let rows = transposed(&left, left.len() / inner);
        let pairs = right.chunks(inner).flat_map(|column| rows.chunks(inner).map(move |row| (row, column)));
        pairs.map(|(row, column)| self.dot(kind, row, column)).collect()
    }

    pub(super) fn dot(&mut self, kind: ScalarKind, a: &[Value], b: &[Value]) -> Value {
        let zero = self.ir.constant(0);
        a.iter().zip(b).fold(zero, |sum, (&a, &b)| {
            let product = self.scalar(BinaryOperator::Multiply, kind, a, b);
            self.scalar(BinaryOperator::Add, kind, sum, product)
        })
    }

    fn scalar(&mut self, op: BinaryOperator, kind: ScalarKind, a: Value, b: Value) -> Value {
        use BinaryOperator::*;
        let ops = match op {
            Add => [Op::Add, Op::IntAdd, Op::IntAdd],
            Subtract => [Op::Sub, Op::IntSub, Op::IntSub],
            Multiply => [Op::Mul, Op::IntMul, Op::IntMul],
            Divide => [Op::Div, Op::SignedDiv, Op::UnsignedDiv],
            Modulo => return self.remainder(kind, a, b),
            Equal => [Op::Equal, Op::IntEqual, Op::IntEqual],
            NotEqual => return self.opposite(Equal, kind, a, b),
            Less => [Op::Less, Op::SignedLess, Op::UnsignedLess],
            LessEqual if kind == Float => [Op::LessEqual; 3],
            LessEqual => return self.opposite(Greater, kind, a, b),
            Greater => return self.scalar(Less, kind, b, a),
            GreaterEqual => return self.scalar(LessEqual, kind, b, a),
            And | LogicalAnd => [Op::And; 3],
            InclusiveOr | LogicalOr => [Op::Or; 3],
            ExclusiveOr => [Op::Xor; 3],
            ShiftLeft => [Op::ShiftLeft; 3],
            ShiftRight => [Op::SignedShiftRight, Op::SignedShiftRight, Op::UnsignedShiftRight],
        };
        self.ir.binary(by_kind(kind, ops), a, b)
    }

    fn opposite(&mut self, op: BinaryOperator, kind: ScalarKind, a: Value, b: Value) -> Value {
        let holds = self.scalar(op, kind, a, b);
        self.ir.not(holds)
    }

    /// Takes the sign of `a`. For integers, dividing by zero leaves zero.
    fn remainder(&mut self, kind: ScalarKind, a: Value, b: Value) -> Value {
        let quotient = self.scalar(BinaryOperator::Divide, kind, a, b);
        if kind == Float {
            let whole = self.ir.unary(Op::Trunc, quotient);
            return self.ir.ternary(Op::SubMul, whole, b, a);
        }
        let taken = self.ir.binary(Op::IntMul, quotient, b);
        let (left, divides) = (self.ir.binary(Op::IntSub, a, taken), self.convert(kind, Bool, b));
        self.ir.binary(Op::And, divides, left)
    }

    pub(super) fn convert(&mut self, from: ScalarKind, to: ScalarKind, a: Value) -> Value {
        match (from, to) {
            (Float, Sint) => self.ir.unary(Op::FloatToSigned, a),
            (Float, Uint) => self.ir.unary(Op::FloatToUnsigned, a),
            (Sint, Float) => self.ir.unary(Op::SignedToFloat, a),
            (Uint, Float) => self.ir.unary(Op::UnsignedToFloat, a),
            (Bool, Float) => self.ir.with_float(Op::And, a, 1.0),
            (Bool, Sint | Uint) => self.ir.with_bits(Op::And, a, 1),
            (Float | Sint | Uint, Bool) => {
                let zero = self.ir.constant(0);
                self.opposite(BinaryOperator::Equal, from, a, zero)
            }
            _ => a,
        }
    }
}

/// A matrix, given column by column with `rows` in each, row by row.
pub fn transposed(matrix: &[Value], rows: usize) -> Vec<Value> {
    (0..rows).flat_map(|row| matrix[row..].iter().step_by(rows).copied()).collect()
}
