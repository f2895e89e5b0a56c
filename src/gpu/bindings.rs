//! A shader's resources as wgpu objects.

use wgpu::util::DeviceExt;

use super::Gpu;
use super::device::extent;
use crate::pixels::Size;
use crate::shader::{Resource, Sampler, Table, Word, Wrap};

/// What a binding is bound to.
pub enum Bound {
    /// A texture of the plan, which each frame in flight has its own copy of.
    PlanTexture(usize),
    FrameValues,
    Bins,
    Table(wgpu::TextureView),
    Buffer(wgpu::Buffer),
    Sampler(wgpu::Sampler),
}

pub fn bind(gpu: &Gpu, name: &str, resource: &Resource, filterable: bool) -> (wgpu::BindingType, Bound) {
    let texture = |view_dimension| wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable },
        view_dimension,
        multisampled: false,
    };
    let uniform = buffer_type(wgpu::BufferBindingType::Uniform);
    match resource {
        Resource::Texture(own) => (texture(wgpu::TextureViewDimension::D2), Bound::PlanTexture(own.index)),
        Resource::Table(table) => {
            let dimension =
                if table.slices.is_some() { wgpu::TextureViewDimension::D3 } else { wgpu::TextureViewDimension::D2 };
            (texture(dimension), Bound::Table(upload_table(gpu, name, table, dimension.compatible_texture_dimension())))
        }
        Resource::Frame => (uniform, Bound::FrameValues),
        Resource::Bins => (buffer_type(wgpu::BufferBindingType::Storage { read_only: false }), Bound::Bins),
        Resource::Uniform(words) => {
            let bits: Vec<u32> = words.iter().map(|word| if let Word::Bits(bits) = *word { bits } else { 0 }).collect();
            let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
            (uniform, filled_buffer(gpu, name, bytemuck::cast_slice(&bits), usage))
        }
        &Resource::Sampler(Sampler { bilinear, wrap }) => {
            let address_mode = match wrap {
                Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
                Wrap::Repeat => wgpu::AddressMode::Repeat,
                Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            };
            let (filter, kind) = match bilinear {
                true => (wgpu::FilterMode::Linear, wgpu::SamplerBindingType::Filtering),
                false => (wgpu::FilterMode::Nearest, wgpu::SamplerBindingType::NonFiltering),
            };
            let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                label: Some(name),
                address_mode_u: address_mode,
                address_mode_v: address_mode,
                address_mode_w: address_mode,
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            });
            (wgpu::BindingType::Sampler(kind), Bound::Sampler(sampler))
        }
    }
}

pub fn buffer_type(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub fn filled_buffer(gpu: &Gpu, label: &str, contents: &[u8], usage: wgpu::BufferUsages) -> Bound {
    Bound::Buffer(gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some(label),
        contents,
        usage,
    }))
}

fn upload_table(gpu: &Gpu, name: &str, table: &Table, dimension: wgpu::TextureDimension) -> wgpu::TextureView {
    let (layout, slices) = (table.pixels.layout(), table.slices.unwrap_or(1));
    let (format, channels) =
        if layout.channels == 1 { (wgpu::TextureFormat::R32Float, 1) } else { (wgpu::TextureFormat::Rgba32Float, 4) };
    let texels = table.texels();
    let size = wgpu::Extent3d {
        depth_or_array_layers: slices as u32,
        ..extent(Size::new(layout.size.width, layout.size.height / slices))
    };
    let texture = gpu.texture(name, size, dimension, format, wgpu::TextureUsages::COPY_DST);
    let placement = wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some((layout.line_bytes() * channels) as u32),
        rows_per_image: Some(size.height),
    };
    gpu.queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(&texels), placement, size);
    texture.create_view(&Default::default())
}
