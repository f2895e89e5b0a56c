//! Variables, pointers to them, and indices that differ from lane to lane.

use naga::valid::FunctionInfo;
use naga::{AddressSpace, Expression, GlobalVariable, Handle, Literal, Module, Type};

use super::refusals::{too_large, unsupported};
use super::state::{Data, Lowerer, Pointer};
use super::types::{self, MAX_SCALARS};
use crate::Result;
use crate::cpu::ir::{Node, Value};
use crate::cpu::op::Op;
use crate::shader::{Parsed, Resource, Word};

impl Lowerer<'_> {
    /// Adds slots that hold `values`, and returns the first.
    pub(super) fn allocate(&mut self, values: Vec<Value>) -> Result<usize> {
        let first = self.slots.len();
        self.slots.extend(values);
        if self.slots.len() > MAX_SCALARS { Err(too_large()) } else { Ok(first) }
    }

    pub(super) fn zeros(&mut self, module: &Module, ty: Handle<Type>) -> Result<Vec<Value>> {
        Ok(vec![self.ir.constant(0); types::scalar_count(module, &module.types[ty].inner)?])
    }

    /// Gives a meaning to each global that a function uses.
    pub(super) fn declare_globals(&mut self, parsed: &Parsed, user: &FunctionInfo) -> Result<()> {
        for (handle, global) in parsed.module.global_variables.iter().filter(|(handle, _)| !user[*handle].is_empty()) {
            let data = self.global(&parsed.module, global)?;
            self.globals.insert(handle, data);
        }
        Ok(())
    }

    fn global(&mut self, module: &Module, global: &GlobalVariable) -> Result<Data> {
        let ty = &module.types[global.ty].inner;
        let words = || types::scalar_count(module, ty).map(|_| types::words(module, ty, 0).into_iter());
        let resource = global.binding.and_then(|binding| self.shader.bindings.get(binding.binding as usize));
        let values = match (resource.map(|(_, resource)| resource), global.space, global.init) {
            (Some(Resource::Texture(index)), ..) => return Ok(Data::Texture(self.plan_texture(*index))),
            (Some(Resource::Table(table)), ..) => return Ok(Data::Texture(self.table(table))),
            (Some(&Resource::Sampler(sampler)), ..) => return Ok(Data::Sampler(sampler)),
            (Some(Resource::Uniform(buffer)), ..) => {
                let value = |place: usize| match buffer[place] {
                    Word::Bits(bits) => self.ir.constant(bits),
                    Word::OfFrame(word) => self.ir.intern(Node::FrameWord(word)),
                };
                words()?.map(value).collect()
            }
            (Some(Resource::Frame), ..) => words()?.map(|word| self.ir.intern(Node::FrameWord(word))).collect(),
            (Some(Resource::Bins), ..) => unreachable!("only a GPU declares it"),
            (None, AddressSpace::Private, Some(initial)) => self.constant(module, initial)?,
            (None, AddressSpace::Private, None) => self.zeros(module, global.ty)?,
            (None, space, _) => return Err(unsupported(format_args!("variables in the {space:?} address space"))),
        };
        let len = values.len();
        Ok(Data::Pointer(Pointer::whole(self.allocate(values)?, len)))
    }

    /// The value of an expression at module scope, which naga has already evaluated.
    pub(super) fn constant(&mut self, module: &Module, expression: Handle<Expression>) -> Result<Vec<Value>> {
        self.spend(1)?;
        Ok(match module.global_expressions[expression] {
            Expression::Compose { ty, ref components } => {
                types::scalar_count(module, &module.types[ty].inner)?;
                components.iter().map(|&part| self.constant(module, part)).collect::<Result<Vec<_>>>()?.concat()
            }
            Expression::Splat { size, value } => self.constant(module, value)?.repeat(size as usize),
            ref leaf => self.leaf(module, leaf)?,
        })
    }

    /// The value of an expression that has no operands in its own arena.
    pub(super) fn leaf(&mut self, module: &Module, expression: &Expression) -> Result<Vec<Value>> {
        Ok(match *expression {
            Expression::Literal(Literal::F32(value)) => vec![self.ir.float(value)],
            Expression::Literal(Literal::I32(value)) => vec![self.ir.constant(value.cast_unsigned())],
            Expression::Literal(Literal::U32(value)) => vec![self.ir.constant(value)],
            Expression::Literal(Literal::Bool(value)) => vec![self.ir.boolean(value)],
            Expression::Literal(other) => return Err(unsupported(format_args!("{}-bit numbers", 8 * other.width()))),
            Expression::ZeroValue(ty) => self.zeros(module, ty)?,
            Expression::Constant(constant) => self.constant(module, module.constants[constant].init)?,
            ref other => return Err(unsupported(format_args!("the expression {other:?}"))),
        })
    }

    /// Narrows `base` to one of its `count` elements of `stride` scalars. An index out of bounds takes the last.
    pub(super) fn element(&mut self, base: Pointer, (count, stride): (usize, usize), index: Value) -> Pointer {
        let index = self.ir.with_bits(Op::UnsignedMin, index, count as u32 - 1);
        if let Some(index) = self.ir.bits(index) {
            return base.part(index as usize * stride..(index as usize + 1) * stride);
        }
        let own = self.ir.with_bits(Op::IntMul, index, stride as u32);
        let (outer, outer_choices) = base.offset.unwrap_or_else(|| (self.ir.constant(0), vec![0]));
        let choices =
            outer_choices.iter().flat_map(|outer| (0..count).map(move |index| outer + index * stride)).collect();
        Pointer { start: base.start, len: stride, offset: Some((self.ir.binary(Op::IntAdd, outer, own), choices)) }
    }

    /// Reads through a pointer into `scalars`, or into the slots.
    pub(super) fn read(&mut self, scalars: Option<&[Value]>, pointer: &Pointer) -> Result<Vec<Value>> {
        let Self { ir, slots, .. } = self;
        let scalars = &scalars.unwrap_or(slots)[pointer.start..];
        let Some((offset, choices)) = &pointer.offset else { return Ok(scalars[..pointer.len].to_vec()) };
        let last = choices[choices.len() - 1];
        let read_scalar = |scalar: usize| {
            let scalars = &scalars[scalar..=scalar + last];
            if choices.iter().all(|&choice| ir.bits(scalars[choice]).is_some()) {
                let array = scalars.iter().map(|&value| ir.bits(value).unwrap_or(0)).collect();
                return ir.lookup(array, *offset);
            }
            choices.iter().fold(Value::UNDEFINED, |other, &choice| {
                let is_chosen = ir.with_bits(Op::IntEqual, *offset, choice as u32);
                ir.ternary(Op::Select, is_chosen, scalars[choice], other)
            })
        };
        let values = (0..pointer.len).map(read_scalar).collect();
        self.spend(pointer.len * last).map(|()| values)
    }

    pub(super) fn write(&mut self, pointer: &Pointer, values: &[Value]) -> Result<()> {
        let Some((offset, choices)) = &pointer.offset else {
            self.slots[pointer.start..][..values.len()].copy_from_slice(values);
            return Ok(());
        };
        for &choice in choices {
            let is_chosen = self.ir.with_bits(Op::IntEqual, *offset, choice as u32);
            for (slot, &value) in self.slots[pointer.start + choice..].iter_mut().zip(values) {
                *slot = self.ir.ternary(Op::Select, is_chosen, value, *slot);
            }
        }
        self.spend(choices.len() * values.len())
    }
}
