//! Staging buffers, which stay mapped between frames and are filled and emptied on all threads.

use rayon::prelude::*;

use super::Gpu;
use super::device::failure;
use crate::Result;
use crate::pixels::{Layout, Pixels, Pool, Sample, Size, interleave, separate};

/// A buffer that holds one texture's rows.
pub struct Staging {
    pub buffer: wgpu::Buffer,
    texture: wgpu::Texture,
    /// The texture's own channels and samples.
    layout: Layout,
    /// Rows are padded to a multiple of 256 bytes.
    row_stride: usize,
}

impl Staging {
    pub fn new(gpu: &Gpu, texture: &wgpu::Texture, usage: wgpu::BufferUsages) -> Self {
        let channels = usize::from(texture.format().components());
        let sample = match texture.format() {
            wgpu::TextureFormat::Rgba8Unorm | wgpu::TextureFormat::R8Unorm => Sample::U8,
            wgpu::TextureFormat::Rgba16Float | wgpu::TextureFormat::Rg16Float | wgpu::TextureFormat::R16Float => {
                Sample::F16
            }
            _ => Sample::F32,
        };
        let layout = Layout { size: Size::new(texture.width() as usize, texture.height() as usize), channels, sample };
        let row_stride = layout.row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let buffer = gpu.buffer("staging", (row_stride * layout.size.height) as u64, usage);
        Self { buffer, texture: texture.clone(), layout, row_stride }
    }

    fn placement(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(self.row_stride as u32),
            rows_per_image: None,
        };
        wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout }
    }

    /// Fills the mapped buffer, unmaps it, and records the copy to the texture.
    pub fn upload(&self, pixels: &Pixels, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let mut mapped = self.buffer.get_mapped_range_mut(..).map_err(failure)?;
        let mut rest = mapped.slice(..);
        let rows: Vec<_> = std::iter::from_fn(|| rest.split_off(..self.row_stride)).collect();
        let widened = Layout { sample: self.layout.sample, ..pixels.layout() };
        let scratch = || (row_of(widened), row_of(self.layout));
        // Mapped memory may be write-combined, so each row is made in cache and then copied in one go.
        rows.into_par_iter().enumerate().with_min_len(16).for_each_init(scratch, |(lines, texels), (y, row)| {
            let lines = converted(pixels.row(y), pixels.layout().sample, widened, lines);
            let texels = &mut bytemuck::cast_slice_mut(texels)[..self.layout.row_bytes()];
            interleave(widened, lines, self.layout.channels, texels);
            row.into_slice(..texels.len()).copy_from_slice(texels);
        });
        drop(mapped);
        self.buffer.unmap();
        encoder.copy_buffer_to_texture(self.placement(), self.texture.as_image_copy(), self.texture.size());
        Ok(())
    }

    pub fn record_download(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.copy_texture_to_buffer(self.texture.as_image_copy(), self.placement(), self.texture.size());
    }

    /// Empties the mapped buffer into pixels of `layout`, and unmaps it.
    pub fn download(&self, pool: &Pool, layout: Layout) -> Result<Pixels> {
        let mapped = self.buffer.get_mapped_range(..).map_err(failure)?;
        let (texels, stored) = (&mapped[..], Layout { sample: self.layout.sample, ..layout });
        let mut pixels = Pixels::allocate(pool, layout)?;
        pixels.rows_mut().enumerate().for_each_init(
            || row_of(stored),
            |lines, (y, row)| {
                let texels = &texels[y * self.row_stride..][..self.layout.row_bytes()];
                if stored == layout {
                    return separate(layout, texels, self.layout.channels, row);
                }
                let lines = &mut bytemuck::cast_slice_mut(lines)[..stored.row_bytes()];
                separate(stored, texels, self.layout.channels, lines);
                stored.sample.convert(lines, layout.sample, row);
            },
        );
        drop(mapped);
        self.buffer.unmap();
        Ok(pixels)
    }
}

/// Room for one row, aligned for any sample.
fn row_of(layout: Layout) -> Vec<u32> {
    vec![0; layout.row_bytes().div_ceil(4)]
}

/// `row` as the samples of `to`, using `scratch` only if they differ.
fn converted<'a>(row: &'a [u8], from: Sample, to: Layout, scratch: &'a mut [u32]) -> &'a [u8] {
    if from == to.sample {
        return row;
    }
    let scratch = &mut bytemuck::cast_slice_mut(scratch)[..to.row_bytes()];
    from.convert(row, to.sample, scratch);
    scratch
}
