//! Derivatives, which a GPU takes between the pixels of a 2×2 quad.
//!
//! The engine has no quads. It lowers the shader once for each corner of the pixel's quad, as far as its last
//! derivative, and notes what each derivative is taken of. Whatever those do not depend on is dropped as dead code.

use naga::{DerivativeAxis, DerivativeControl, Expression};

use super::refusals::unsupported;
use super::state::{Lowerer, Quad};
use crate::Result;
use crate::cpu::ir::Value;
use crate::cpu::op::Op;
use crate::shader::Parsed;

/// Each round makes derivatives right one level deeper inside each other.
const ROUNDS: usize = 2;

impl Lowerer<'_> {
    /// Gives what `shade` makes of the pixel, after running it for the pixel's quad if it takes derivatives.
    pub fn with_quad(
        &mut self,
        parsed: &Parsed,
        shade: impl Fn(&mut Self, [Value; 2]) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let mut expressions = parsed.module.functions.iter().flat_map(|(_, function)| function.expressions.iter());
        let pixel = [Value::X, Value::Y];
        if expressions.any(|(_, expression)| matches!(expression, Expression::Derivative { .. })) {
            let (checkpoint, before) = (self.ir.checkpoint(), self.slots.clone());
            shade(self, pixel)?;
            self.ir.roll_back(checkpoint);
            let (count, mut corners) = (self.quad.taken, Vec::new());
            for _ in 0..ROUNDS.min(count) {
                let of_corner = |corner: u32| {
                    let [odd_x, odd_y] = [corner & 1, corner >> 1];
                    let at = [(Value::X, odd_x), (Value::Y, odd_y)].map(|(own, odd)| {
                        let even = self.ir.with_bits(Op::And, own, !1);
                        self.ir.with_bits(Op::Or, even, odd)
                    });
                    self.slots = [before.clone(), vec![self.ir.constant(0); 2 * count]].concat();
                    let (notes, is_odd) =
                        (before.len()..self.slots.len(), [odd_x, odd_y].map(|odd| self.ir.boolean(odd == 1)));
                    self.quad = Quad { taken: 0, notes: Some(notes.clone()), corners: corners.clone(), is_odd };
                    shade(self, at).map(|_| self.slots[notes].to_vec())
                };
                corners = (0..4).map(of_corner).collect::<Result<_>>()?;
            }
            let is_odd = pixel.map(|own| {
                let low_bit = self.ir.with_bits(Op::And, own, 1);
                self.ir.with_bits(Op::IntEqual, low_bit, 1)
            });
            (self.slots, self.quad) = (before, Quad { taken: 0, notes: None, corners, is_odd });
        }
        shade(self, pixel)
    }

    pub fn derivative(&mut self, axis: DerivativeAxis, control: DerivativeControl, value: Value) -> Result<Value> {
        if self.real_loops > 0 {
            return Err(unsupported("a derivative inside a loop whose count is long, or differs from pixel to pixel"));
        }
        let place = 2 * self.quad.taken;
        self.quad.taken += 1;
        if let Some(note) = self.quad.notes.clone().and_then(|notes| self.slots[notes].get_mut(place..place + 2)) {
            note.copy_from_slice(&[value, self.ir.boolean(true)]);
        }
        // Until the corners are known, the value stands in, so that what depends on it is not folded away.
        let noted = self.quad.corners.iter().map(|notes| Some([*notes.get(place)?, notes[place + 1]]));
        let Some(Ok(corners)) = noted.collect::<Option<Vec<_>>>().map(<[_; 4]>::try_from) else { return Ok(value) };
        let (ir, is_odd) = (&mut self.ir, self.quad.is_odd);
        // WGSL leaves a derivative open if a corner has branched away from it. Here it is 0.
        let [top, bottom, left, right] = [(0, 1), (2, 3), (0, 2), (1, 3)].map(|(from, to)| {
            let ([from, has_from], [to, has_to]) = (corners[from], corners[to]);
            let (step, has_both) = (ir.binary(Op::Sub, to, from), ir.binary(Op::And, has_from, has_to));
            ir.binary(Op::And, has_both, step)
        });
        let [across, down] = match control {
            DerivativeControl::Coarse => [top, left],
            _ => [ir.ternary(Op::Select, is_odd[1], bottom, top), ir.ternary(Op::Select, is_odd[0], right, left)],
        };
        Ok(match axis {
            DerivativeAxis::X => across,
            DerivativeAxis::Y => down,
            DerivativeAxis::Width => {
                let (across, down) = (ir.unary(Op::Abs, across), ir.unary(Op::Abs, down));
                ir.binary(Op::Add, across, down)
            }
        })
    }
}
