//! Loads and filtered samples.

use std::sync::Arc;

use naga::{Expression, Handle};

use super::state::{Call, Data, Lowerer, Texture};
use crate::Result;
use crate::cpu::ir::{ImageRef, Value};
use crate::cpu::op::Op;
use crate::pixels::Size;
use crate::shader::{Origin, Sampler, Table, Wrap};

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

    /// Samples a 2D or 3D texture, or with `gather` takes one channel of the four texels that a bilinear sample would.
    pub(super) fn sample(
        &mut self,
        texture: Texture,
        uv: &[Value],
        offset: Option<&[Value]>,
        sampler: Sampler,
        gather: Option<usize>,
    ) -> Vec<Value> {
        let filters = sampler.bilinear || gather.is_some();
        let along = |axis: usize| {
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
        };
        let (first, shares): (Vec<Value>, Vec<Value>) = (0..uv.len()).map(along).unzip();
        // Bit N of a corner's number says whether it lies one further along axis N.
        let corner = |corner: u32| {
            let at = |axis: usize| {
                let place = self.ir.with_bits(Op::IntAdd, first[axis], corner >> axis & 1);
                // A load clamps x and y by itself, but in a 3D table only from above.
                let place = self.wrapped(place, texture.size[axis], sampler.wrap);
                if uv.len() == 3 && axis > 0 { self.ir.with_bits(Op::SignedMax, place, 0) } else { place }
            };
            let at: Vec<Value> = (0..uv.len()).map(at).collect();
            self.load_texel(texture, &at)
        };
        let mut texels: Vec<Vec<Value>> = (0..if filters { 1 << uv.len() } else { 1 }).map(corner).collect();
        if let Some(channel) = gather {
            return [2, 3, 1, 0].map(|corner| texels[corner][channel]).to_vec();
        }
        for &share in shares.iter().filter(|_| filters) {
            let blend = |pair: &[Vec<Value>]| {
                (0..4).map(|channel| self.ir.ternary(Op::Mix, pair[0][channel], pair[1][channel], share)).collect()
            };
            texels = texels.chunks(2).map(blend).collect();
        }
        texels.swap_remove(0)
    }

    /// The place among `length` texels that a sampler finds at `place`, which may lie past either end.
    fn wrapped(&mut self, place: Value, length: usize, wrap: Wrap) -> Value {
        let period = match wrap {
            Wrap::Clamp => return place,
            Wrap::Repeat => length as u32,
            Wrap::Mirror => 2 * length as u32,
        };
        let ir = &mut self.ir;
        let corner = ir.unary(Op::SignedToFloat, place);
        let centre = ir.with_float(Op::Add, corner, 0.5);
        let turns = ir.with_float(Op::Div, centre, period as f32);
        let turns = ir.unary(Op::Floor, turns);
        let turns = ir.unary(Op::FloatToSigned, turns);
        let passed = ir.with_bits(Op::IntMul, turns, period);
        let (within, last) = (ir.binary(Op::IntSub, place, passed), ir.constant(period - 1));
        let from_end = ir.binary(Op::IntSub, last, within);
        if wrap == Wrap::Mirror { ir.binary(Op::SignedMin, within, from_end) } else { within }
    }
}
