//! What a shader's global variables can be bound to.

use std::sync::Arc;

use crate::Result;
use crate::pixels::{Layout, Pixels, Pool, Sample, Size, interleave, separate};

/// A lookup table of 32-bit floats. The slices of a 3D table lie one under another.
#[derive(Debug)]
pub struct Table {
    pub pixels: Pixels,
    /// `None` for a 2D table.
    pub slices: Option<usize>,
}

impl Table {
    /// Takes whole entries, one after another. It uses no thread pool, since plans are made under a lock.
    pub fn new(size: Size, channels: usize, values: &[f32], slices: Option<usize>) -> Result<Arc<Self>> {
        let layout = Layout { size, channels, sample: Sample::F32 };
        let mut pixels = Pixels::allocate(&Pool::default(), layout)?;
        let rows =
            pixels.bytes_mut().chunks_exact_mut(layout.row_bytes()).zip(values.chunks_exact(size.width * channels));
        rows.for_each(|(row, entries)| separate(layout, bytemuck::cast_slice(entries), channels, row));
        Ok(Arc::new(Self { pixels, slices }))
    }

    /// Its entries one after another, as a texture of one channel or of four holds them.
    pub fn texels(&self) -> Vec<f32> {
        let layout = self.pixels.layout();
        let channels = if layout.channels == 1 { 1 } else { 4 };
        let mut texels = vec![0f32; layout.size.area() as usize * channels];
        for (y, row) in texels.chunks_exact_mut(layout.size.width * channels).enumerate() {
            interleave(layout, self.pixels.row(y), channels, bytemuck::cast_slice_mut(row));
        }
        texels
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        let is_alike = (self.slices, self.pixels.layout()) == (other.slices, other.pixels.layout());
        std::ptr::eq(self, other) || is_alike && self.pixels.bytes() == other.pixels.bytes()
    }
}

/// A texture of the plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureRef {
    pub index: usize,
    pub size: Size,
    /// How many channels it stores, from 1 to 4.
    pub channels: usize,
}

/// What a shader's global variable is bound to.
#[derive(Clone, Debug, PartialEq)]
pub enum Resource {
    Texture(TextureRef),
    Table(Arc<Table>),
    Uniform(Vec<Word>),
    /// The uniform buffer of values that change with each frame.
    Frame,
    /// The buffer in which a GPU counts the bins of every reduction.
    Bins,
    Sampler(Sampler),
}

/// Four bytes of a user's uniform buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Bits(u32),
    /// This word of the frame's values.
    OfFrame(usize),
}

impl Word {
    /// As `step.wgsl` lays the frame's values out.
    pub const FRAME_NUMBER: Self = Self::OfFrame(0);
    pub const FRAME_AS_FLOAT: Self = Self::OfFrame(1);
    pub const TIME: Self = Self::OfFrame(2);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub bilinear: bool,
    pub wrap: Wrap,
}

/// What a sampler finds past the edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wrap {
    Clamp,
    Repeat,
    Mirror,
}
