//! A user's fragment shader, as a function of the pixel.

use naga::{Binding, BuiltIn};

use crate::cpu::op::Op;

use super::entry::entry_index;
use super::refusals::unsupported;
use super::state::Lowerer;
use super::varyings::{Component, Varyings};
use crate::Result;
use crate::cpu::ir::Value;
use crate::shader::Parsed;

impl Lowerer<'_> {
    pub fn fragment(&mut self, parsed: &Parsed) -> Result<Vec<Value>> {
        let varyings = Varyings::of(self.shader, parsed)?;
        let mut color = self.with_quad(parsed, |this, pixel| this.shade(parsed, &varyings, pixel))?;
        if let Some(limit) = self.shader.fragment_limit {
            color.iter_mut().for_each(|channel| *channel = self.saturated(*channel, limit));
        }
        let zero = self.ir.float(0.0);
        color
            .iter_mut()
            .for_each(|channel| *channel = self.ir.ternary(Op::Select, self.slots[self.discarded], zero, *channel));
        Ok(color)
    }

    /// Calls the entry point for a pixel.
    fn shade(&mut self, parsed: &Parsed, varyings: &Varyings, pixel: [Value; 2]) -> Result<Vec<Value>> {
        let size = self.shader.main().size.sides();
        let centre = pixel.map(|coordinate| {
            let corner = self.ir.unary(Op::SignedToFloat, coordinate);
            self.ir.with_float(Op::Add, corner, 0.5)
        });
        let uv = [0, 1].map(|axis| self.ir.with_float(Op::Div, centre[axis], size[axis] as f32));
        self.entry_point(parsed, entry_index(self.shader, &parsed.module), |ir, binding| match binding {
            Binding::BuiltIn(BuiltIn::Position { .. }) => Ok(vec![centre[0], centre[1], ir.float(0.0), ir.float(1.0)]),
            Binding::BuiltIn(BuiltIn::FrontFacing) => Ok(vec![ir.boolean(true)]),
            Binding::BuiltIn(BuiltIn::SampleIndex) => Ok(vec![ir.constant(0)]),
            Binding::BuiltIn(other) => Err(unsupported(format_args!("the built-in input {other:?}"))),
            Binding::Location { location, .. } => {
                let value = |component: &Component| match *component {
                    Component::Flat(bits) => ir.constant(bits),
                    Component::Plane([constant, across, down]) => {
                        let (across, down) =
                            (ir.with_float(Op::Mul, uv[0], across), ir.with_float(Op::Mul, uv[1], down));
                        let sum = ir.binary(Op::Add, across, down);
                        ir.with_float(Op::Add, sum, constant)
                    }
                };
                Ok(varyings.0[location].components.iter().map(value).collect())
            }
        })
    }

    /// As in a GPU's target, a finite value stays finite.
    fn saturated(&mut self, value: Value, limit: f32) -> Value {
        let (low, high, size) = (self.ir.float(-limit), self.ir.float(limit), self.ir.unary(Op::Abs, value));
        let (is_finite, within) =
            (self.ir.with_float(Op::Less, size, f32::INFINITY), self.ir.ternary(Op::Clamp, value, low, high));
        self.ir.ternary(Op::Select, is_finite, within, value)
    }
}
