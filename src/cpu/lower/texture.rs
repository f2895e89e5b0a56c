//! Loads and filtered samples.

use std::sync::Arc;

use naga::{Expression, Handle};

use super::state::{Call, Data, Lowerer, Texture};
use crate::Result;
use crate::cpu::ir::{ImageRef, Value};
use crate::cpu::op::Op;
use crate::pixels::Size;
use crate::shader::{Origin, Table};

/// GPUs weigh texels in steps of 1/256, so a sample within half a step of a texel's centre is that texel alone.
/// Without this, the rounding of a uv would leak a bright neighbour into a plain copy.
const SNAP: f32 = 1.0 / 512.0;

impl Lowerer<'_> {
    pub(super) fn texture(&mut self, image: ImageRef, size: Size, channels: usize) -> Texture {
        let images = &mut self.ir.code.images;
        let is_same =
            |known: &ImageRef| matches!((known, &image), (ImageRef::Origin(a), ImageRef::Origin(b)) if a == b);
        let index = images.iter().position(is_same).unwrap_or_else(|| {
            images.push(image.clone());
            images.len() - 1
        });
        Texture { image: index, size: [size.width, size.height, 1], channels }
    }

    pub(super) fn table(&mut self, table: &Arc<Table>) -> Texture {
        let (layout, slices) = (table.pixels.layout(), table.slices.unwrap_or(1));
        let texture = self.texture(ImageRef::Table(table.clone()), layout.size, layout.channels);
        Texture { size: [layout.size.width, layout.size.height / slices, slices], ..texture }
    }

    pub(super) fn plan_texture(&mut self, texture: crate::shader::TextureRef) -> Texture {
        self.texture(ImageRef::Origin(Origin::Texture(texture.index)), texture.size, texture.channels)
    }

    pub(super) fn texture_of(&mut self, frame: &mut Call, expression: Handle<Expression>) -> Result<Texture> {
        let Data::Texture(texture) = self.data(frame, expression)? else { unreachable!("naga has checked the types") };
        Ok(texture)
    }

    /// The four channels at whole coordinates. As on a GPU, missing colour is 0 and missing alpha is 1.
    pub(super) fn load_texel(&mut self, texture: Texture, at: &[Value]) -> Vec<Value> {
        let [width, height, slices] = texture.size;
        let row = match *at {
            [_, y, slice] => {
                let (y, slice) = (
                    self.ir.with_bits(Op::UnsignedMin, y, height as u32 - 1),
                    self.ir.with_bits(Op::UnsignedMin, slice, slices as u32 - 1),
                );
                let first_row = self.ir.with_bits(Op::IntMul, slice, height as u32);
                self.ir.binary(Op::IntAdd, first_row, y)
            }
            [_, y] => y,
            _ => self.ir.constant(0),
        };
        let mut channels = self.ir.texel(texture.image, [width, height * slices], [at[0], row], texture.channels);
        channels.extend([0.0, 0.0, 0.0, 1.0][texture.channels..].iter().map(|&missing| self.ir.float(missing)));
        channels
    }

    /// Samples a 2D texture, or with `gather` takes one channel of the four texels that a bilinear sample would.
    pub(super) fn sample(
        &mut self,
        texture: Texture,
        uv: &[Value],
        offset: Option<&[Value]>,
        bilinear: bool,
        gather: Option<usize>,
    ) -> Vec<Value> {
        let filters = bilinear || gather.is_some();
        let [(x, across), (y, down)] = [0, 1].map(|axis| {
            let ir = &mut self.ir;
            let scaled = ir.with_float(Op::Mul, uv[axis], texture.size[axis] as f32);
            let position = ir.with_float(Op::Sub, scaled, if filters { 0.5 } else { 0.0 });
            let nudged = ir.with_float(Op::Add, position, SNAP);
            let corner = ir.unary(Op::Floor, nudged);
            let (share, snap) = (ir.binary(Op::Sub, position, corner), ir.float(SNAP));
            let is_between = ir.binary(Op::Less, snap, share);
            let whole = ir.unary(Op::FloatToSigned, corner);
            (
                offset.map_or(whole, |offset| ir.binary(Op::IntAdd, whole, offset[axis])),
                ir.binary(Op::And, is_between, share),
            )
        });
        if !filters {
            return self.load_texel(texture, &[x, y]);
        }
        let [top_left, top_right, bottom_left, bottom_right] =
            [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, below]| {
                let at = [self.ir.with_bits(Op::IntAdd, x, right), self.ir.with_bits(Op::IntAdd, y, below)];
                self.load_texel(texture, &at)
            });
        if let Some(channel) = gather {
            return [bottom_left, bottom_right, top_right, top_left].map(|texel| texel[channel]).to_vec();
        }
        let blend = |channel: usize| {
            let top = self.ir.ternary(Op::Mix, top_left[channel], top_right[channel], across);
            let bottom = self.ir.ternary(Op::Mix, bottom_left[channel], bottom_right[channel], across);
            self.ir.ternary(Op::Mix, top, bottom, down)
        };
        (0..4).map(blend).collect()
    }
}
