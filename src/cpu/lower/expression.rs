//! Expressions.

use naga::{Expression, Handle, ImageQuery, RelationalFunction};

use super::refusals::{too_large, unsupported};
use super::state::{Call, Data, Lowerer, MAX_DEPTH, Pointer};
use super::types;
use crate::Result;
use crate::cpu::ir::Value;
use crate::cpu::op::Op;

/// Component `index` of a vector, or a scalar that stands for every component.
pub fn component(values: &[Value], index: usize) -> Value {
    values[index % values.len()]
}

impl Lowerer<'_> {
    /// Evaluates an expression at the point where naga says that it is.
    pub(super) fn emit(&mut self, frame: &mut Call, expression: Handle<Expression>) -> Result<()> {
        frame.results[expression.index()] = Some(self.evaluate(frame, expression)?);
        Ok(())
    }

    /// The result of an emitted expression, or the value of one that needs no emitting.
    pub(super) fn data(&mut self, frame: &mut Call, expression: Handle<Expression>) -> Result<Data> {
        let data = match &frame.results[expression.index()] {
            Some(data) => data.clone(),
            None if self.depth > MAX_DEPTH => return Err(too_large()),
            None => {
                self.depth += 1;
                let data = self.evaluate(frame, expression)?;
                self.depth -= 1;
                data
            }
        };
        self.spend(if let Data::Values(values) = &data { values.len() } else { 1 }).map(|()| data)
    }

    pub(super) fn values(&mut self, frame: &mut Call, expression: Handle<Expression>) -> Result<Vec<Value>> {
        let Data::Values(values) = self.data(frame, expression)? else { unreachable!("naga has checked the types") };
        Ok(values)
    }

    pub(super) fn pointer(&mut self, frame: &mut Call, expression: Handle<Expression>) -> Result<Pointer> {
        let Data::Pointer(pointer) = self.data(frame, expression)? else { unreachable!("naga has checked the types") };
        Ok(pointer)
    }

    /// Narrows a pointer or a value to a part of it.
    fn access(&mut self, base: Data, narrow: impl FnOnce(&mut Self, Pointer) -> Pointer) -> Result<Data> {
        match base {
            Data::Pointer(pointer) => Ok(Data::Pointer(narrow(self, pointer))),
            Data::Values(values) => {
                let part = narrow(self, Pointer::whole(0, values.len()));
                self.read(Some(&values), &part).map(Data::Values)
            }
            _ => Err(unsupported("binding arrays")),
        }
    }

    fn evaluate(&mut self, frame: &mut Call, expression: Handle<Expression>) -> Result<Data> {
        let (module, function) = (frame.module(), frame.function);
        let values = match function.expressions[expression] {
            Expression::FunctionArgument(index) => return Ok(frame.arguments[index as usize].clone()),
            Expression::GlobalVariable(global) => return Ok(self.globals[&global].clone()),
            Expression::LocalVariable(local) => {
                let len = types::scalar_count(module, &module.types[function.local_variables[local].ty].inner)?;
                return Ok(Data::Pointer(Pointer::whole(frame.locals[local.index()], len)));
            }
            Expression::AccessIndex { base, index } => {
                let (part, base) = (types::part(module, frame.type_of(base), index as usize)?, self.data(frame, base)?);
                return self.access(base, |_, whole| whole.part(part));
            }
            Expression::Access { base, index } => {
                let elements = types::elements(module, frame.type_of(base))?;
                let (base, index) = (self.data(frame, base)?, self.values(frame, index)?[0]);
                return self.access(base, |this, whole| this.element(whole, elements, index));
            }
            Expression::Load { pointer } => {
                let pointer = self.pointer(frame, pointer)?;
                self.read(None, &pointer)?
            }
            ref leaf @ (Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_)) => {
                self.leaf(module, leaf)?
            }
            Expression::Compose { ref components, .. } => {
                components.iter().map(|&part| self.values(frame, part)).collect::<Result<Vec<_>>>()?.concat()
            }
            Expression::Splat { size, value } => self.values(frame, value)?.repeat(size as usize),
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.values(frame, vector)?;
                pattern[..size as usize].iter().map(|&from| vector[from as usize]).collect()
            }
            Expression::Unary { op, expr } => {
                let kind = kind_of(frame, expr)?;
                self.values(frame, expr)?.into_iter().map(|value| self.unary(op, kind, value)).collect()
            }
            Expression::Binary { op, left, right } => {
                let operands = [self.values(frame, left)?, self.values(frame, right)?];
                self.binary(op, kind_of(frame, left)?, [frame.type_of(left), frame.type_of(right)], operands)
            }
            Expression::Select { condition, accept, reject } => {
                let (condition, accept, reject) =
                    (self.values(frame, condition)?, self.values(frame, accept)?, self.values(frame, reject)?);
                (0..accept.len())
                    .map(|index| {
                        self.ir.ternary(Op::Select, component(&condition, index), accept[index], reject[index])
                    })
                    .collect()
            }
            Expression::Relational { fun: fun @ (RelationalFunction::All | RelationalFunction::Any), argument } => {
                let op = if fun == RelationalFunction::All { Op::And } else { Op::Or };
                self.values(frame, argument)?.into_iter().reduce(|a, b| self.ir.binary(op, a, b)).into_iter().collect()
            }
            Expression::As { expr, target } => {
                let (from, to) = (kind_of(frame, expr)?, types::checked(target)?);
                self.values(frame, expr)?.into_iter().map(|value| self.convert(from, to, value)).collect()
            }
            Expression::Bitcast { expr, ty } => {
                types::scalar_count(module, &module.types[ty].inner)?;
                self.values(frame, expr)?
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments = [Some(arg), arg1, arg2, arg3]
                    .into_iter()
                    .flatten()
                    .map(|argument| self.values(frame, argument))
                    .collect::<Result<Vec<_>>>()?;
                self.builtin(fun, kind_of(frame, arg)?, frame.type_of(arg), &arguments)?
            }
            Expression::ImageLoad { image, coordinate, .. } => {
                let (texture, at) = (self.texture_of(frame, image)?, self.values(frame, coordinate)?);
                self.load_texel(texture, &at)
            }
            Expression::ImageSample { image, sampler, gather, coordinate, offset, .. } => {
                let (texture, uv) = (self.texture_of(frame, image)?, self.values(frame, coordinate)?);
                let Data::Sampler(sampler) = self.data(frame, sampler)? else {
                    unreachable!("naga has checked the types")
                };
                let offset = offset.map(|offset| self.values(frame, offset)).transpose()?;
                self.sample(texture, &uv, offset.as_deref(), sampler, gather.map(|channel| channel as usize))
            }
            Expression::ImageQuery { image, query: ImageQuery::Size { .. } } => {
                let (texture, axes) =
                    (self.texture_of(frame, image)?, types::scalar_count(module, frame.type_of(expression))?);
                texture.size[..axes].iter().map(|&side| self.ir.constant(side as u32)).collect()
            }
            // A texture has one level, one layer and one sample.
            Expression::ImageQuery { .. } => vec![self.ir.constant(1)],
            Expression::Derivative { axis, ctrl, expr } => {
                let values = self.values(frame, expr)?;
                values.into_iter().map(|value| self.derivative(axis, ctrl, value)).collect::<Result<_>>()?
            }
            ref other => return Err(unsupported(format_args!("the expression {other:?}"))),
        };
        Ok(Data::Values(values))
    }
}

fn kind_of(frame: &Call, expression: Handle<Expression>) -> Result<naga::ScalarKind> {
    types::checked(frame.type_of(expression).scalar().expect("naga has checked the types"))
}
