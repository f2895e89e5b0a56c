//! WGSL's numeric built-ins. The common ones map onto operations; the rest are written in WGSL, in `shaders/cpu`.

use std::f32::consts::{LN_2, LOG2_E};
use std::sync::OnceLock;

use naga::ScalarKind::{self, Float, Sint, Uint};
use naga::{Function, Handle, MathFunction, TypeInner};

use super::expression::component;
use super::operator::{by_kind, transposed};
use super::refusals::unsupported;
use super::state::{Data, Lowerer};
use super::types;
use crate::Result;
use crate::cpu::ir::Value;
use crate::cpu::op::Op;
use crate::shader::{Parsed, validate};

const LIBRARIES: [&str; 4] = [
    include_str!("../../../shaders/cpu/arithmetic.wgsl"),
    include_str!("../../../shaders/cpu/bits.wgsl"),
    include_str!("../../../shaders/cpu/packing.wgsl"),
    include_str!("../../../shaders/cpu/trigonometry.wgsl"),
];

/// The library that has a function, and the function. Each is parsed when first needed, as that is slow.
fn library_function(name: &str) -> Option<(&'static Parsed, Handle<Function>)> {
    static PARSED: [OnceLock<Parsed>; LIBRARIES.len()] = [const { OnceLock::new() }; LIBRARIES.len()];
    let index = LIBRARIES.iter().position(|source| source.contains(&format!("fn {name}(")))?;
    let library = PARSED[index].get_or_init(|| {
        let source = [include_str!("../../../shaders/cpu/shared.wgsl"), LIBRARIES[index]].concat();
        let module = naga::front::wgsl::parse_str(&source).expect("the library is valid WGSL");
        Parsed { info: validate(&module).expect("the library is valid WGSL"), module }
    });
    let (handle, _) = library.module.functions.iter().find(|(_, function)| function.name.as_deref() == Some(name))?;
    Some((library, handle))
}

impl Lowerer<'_> {
    /// `kind` and `ty` are those of the first argument.
    pub(super) fn builtin(
        &mut self,
        function: MathFunction,
        kind: ScalarKind,
        ty: &TypeInner,
        arguments: &[Vec<Value>],
    ) -> Result<Vec<Value>> {
        let first = &arguments[0];
        match (function, ty) {
            (MathFunction::Dot, _) => return Ok(vec![self.dot(kind, first, &arguments[1])]),
            (MathFunction::Transpose, TypeInner::Matrix { rows, .. }) => return Ok(transposed(first, *rows as usize)),
            (MathFunction::Determinant, _) => return Ok(vec![self.determinant(first)]),
            _ => {}
        }
        let components: Option<Vec<Value>> = (0..first.len())
            .map(|index| {
                let operand = |argument: usize| {
                    arguments.get(argument).map_or(Value::UNDEFINED, |values| component(values, index))
                };
                self.direct(function, kind, [0, 1, 2].map(operand))
            })
            .collect();
        components.map_or_else(|| self.through_library(function, kind, arguments), Ok)
    }

    fn direct(&mut self, function: MathFunction, kind: ScalarKind, [a, b, c]: [Value; 3]) -> Option<Value> {
        use MathFunction::*;
        let ir = &mut self.ir;
        let (min, max) = (
            by_kind(kind, [Op::Min, Op::SignedMin, Op::UnsignedMin]),
            by_kind(kind, [Op::Max, Op::SignedMax, Op::UnsignedMax]),
        );
        Some(match (function, kind) {
            (Abs, Float) => ir.unary(Op::Abs, a),
            (Abs, Uint) => a,
            (Abs, _) => {
                let negated = ir.with_bits(Op::IntMul, a, u32::MAX);
                ir.binary(max, a, negated)
            }
            (Min, _) => ir.binary(min, a, b),
            (Max, _) => ir.binary(max, a, b),
            (Clamp, Float) => ir.ternary(Op::Clamp, a, b, c),
            (Clamp, _) => {
                let raised = ir.binary(max, a, b);
                ir.binary(min, raised, c)
            }
            (Saturate, _) => {
                let (zero, one) = (ir.float(0.0), ir.float(1.0));
                ir.ternary(Op::Clamp, a, zero, one)
            }
            (Mix, _) => ir.ternary(Op::Mix, a, b, c),
            (Fma, _) => ir.ternary(Op::MulAdd, a, b, c),
            (Sqrt, _) => ir.unary(Op::Sqrt, a),
            (Floor, _) => ir.unary(Op::Floor, a),
            (Ceil, _) => ir.unary(Op::Ceil, a),
            (Trunc, _) => ir.unary(Op::Trunc, a),
            (Round, _) => ir.unary(Op::Round, a),
            (Pow, _) => ir.binary(Op::Pow, a, b),
            (Exp2, _) => ir.unary(Op::Exp2, a),
            (Log2, _) => ir.unary(Op::Log2, a),
            (Exp, _) => {
                let doublings = ir.with_float(Op::Mul, a, LOG2_E);
                ir.unary(Op::Exp2, doublings)
            }
            (Log, _) => {
                let doublings = ir.unary(Op::Log2, a);
                ir.with_float(Op::Mul, doublings, LN_2)
            }
            (CountOneBits, _) => ir.unary(Op::CountOnes, a),
            (ReverseBits, _) => ir.unary(Op::ReverseBits, a),
            _ => return None,
        })
    }

    /// Calls the library's function of the same name. See `shared.wgsl` for how it takes vectors.
    fn through_library(
        &mut self,
        builtin: MathFunction,
        kind: ScalarKind,
        arguments: &[Vec<Value>],
    ) -> Result<Vec<Value>> {
        let signed = (kind == Sint).then(|| library_function(&format!("Signed{builtin:?}"))).flatten();
        let (library, handle) = signed
            .or_else(|| library_function(&format!("{builtin:?}")))
            .ok_or_else(|| unsupported(format_args!("the built-in {builtin:?}")))?;
        let function = &library.module.functions[handle];
        let widths = function
            .arguments
            .iter()
            .map(|argument| types::scalar_count(&library.module, &library.module.types[argument.ty].inner));
        let widths = widths.collect::<Result<Vec<_>>>()?;
        let len = arguments[0].len();
        if widths[0] == 1 {
            let mut results = Vec::new();
            for index in 0..len {
                let scalars = arguments.iter().map(|values| Data::Values(vec![component(values, index)])).collect();
                results.push(self.call(library, function, &library.info[handle], scalars)?);
            }
            return Ok(transposed(&results.concat(), results[0].len()));
        }
        let zero = self.ir.constant(0);
        let pad = |(values, width): (&Vec<Value>, &usize)| {
            Data::Values(values.iter().copied().chain(std::iter::repeat(zero)).take(*width).collect())
        };
        let mut result =
            self.call(library, function, &library.info[handle], arguments.iter().zip(&widths).map(pad).collect())?;
        result.truncate(len);
        Ok(result)
    }

    /// Expands along the first column.
    fn determinant(&mut self, matrix: &[Value]) -> Value {
        let side = matrix.len().isqrt();
        if side == 1 {
            return matrix[0];
        }
        let cofactors: Vec<Value> = (0..side)
            .map(|row| {
                let minor: Vec<Value> =
                    (side..matrix.len()).filter(|index| index % side != row).map(|index| matrix[index]).collect();
                let minor = self.determinant(&minor);
                if row % 2 == 0 { minor } else { self.ir.negate(minor) }
            })
            .collect();
        self.dot(Float, &matrix[..side], &cofactors)
    }
}
