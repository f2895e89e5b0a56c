//! An open GPU, and the resources that are made on it.

use std::sync::{Arc, OnceLock};

use super::adapter::{self, AdapterInfo};
use crate::error::contain;
use crate::graph::Format;
use crate::{Error, ErrorKind, Result};

/// An open device.
#[derive(Debug)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Why the device was lost, once it is.
    pub lost: Arc<OnceLock<String>>,
    pub info: AdapterInfo,
}

impl Gpu {
    /// Opens the best adapter whose name holds `name`.
    pub fn open(name: Option<&str>, hardware_only: bool) -> Result<Self> {
        contain(|| {
            let adapter = adapter::choose(name, hardware_only)?;
            let wanted = wgpu::Features::TIMESTAMP_QUERY
                | wgpu::Features::FLOAT32_FILTERABLE
                | wgpu::Features::SHADER_F16
                | wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
            let descriptor = wgpu::DeviceDescriptor {
                required_features: adapter.features() & wanted,
                // The default limits stop at 8192 pixels.
                required_limits: adapter.limits(),
                memory_hints: wgpu::MemoryHints::MemoryUsage,
                ..Default::default()
            };
            let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(failure)?;
            let lost = Arc::new(OnceLock::new());
            let (on_loss, on_error) = (lost.clone(), lost.clone());
            device.set_device_lost_callback(move |_, message| {
                drop(on_loss.set(format!("the device was lost ({message})")))
            });
            device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(crate::shader::causes(&error)))));
            Ok(Self { info: AdapterInfo::of(&adapter), adapter, device, queue, lost })
        })
    }

    #[cfg(test)]
    pub fn lose(&self) {
        self.device.destroy();
    }

    /// Runs `work`, and fails if the device did meanwhile. wgpu reports errors on the side, and panics once it is lost.
    pub fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::*;
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let result = contain(work);
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match (self.lost.get(), errors.first()) {
            (Some(reason), _) => Err(failure(reason)),
            (None, Some(wgpu::Error::OutOfMemory { .. })) => Err(failure("it is out of memory")),
            (None, Some(error)) => Err(failure(crate::shader::causes(error))),
            (None, None) => result,
        }
    }

    /// The texture format behind a plan's format, and its name in WGSL. Shaders have already rounded to the plan's
    /// format, so where the device cannot store that one, a wider one holds the same values.
    pub fn texture_format(&self, format: Format) -> (wgpu::TextureFormat, &'static str) {
        use wgpu::TextureFormat::*;
        let can_store = |format| {
            self.device.features().contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
                && self
                    .adapter
                    .get_texture_format_features(format)
                    .allowed_usages
                    .contains(wgpu::TextureUsages::STORAGE_BINDING)
        };
        match format {
            Format::Rgba8Unorm => (Rgba8Unorm, "rgba8unorm"),
            Format::Rg11b10Ufloat if can_store(Rg11b10Ufloat) => (Rg11b10Ufloat, "rg11b10ufloat"),
            Format::Rgba16Float | Format::Rg11b10Ufloat | Format::Rgba8UnormSrgb => (Rgba16Float, "rgba16float"),
            Format::Rgba32Float | Format::Rgb10a2Unorm => (Rgba32Float, "rgba32float"),
            Format::R8Unorm if can_store(R8Unorm) => (R8Unorm, "r8unorm"),
            Format::R16Float if can_store(R16Float) => (R16Float, "r16float"),
            Format::R8Unorm | Format::R16Float | Format::R32Float | Format::Depth32Float => (R32Float, "r32float"),
            Format::Rg16Float if can_store(Rg16Float) => (Rg16Float, "rg16float"),
            Format::Rg16Float | Format::Rg32Float => (Rg32Float, "rg32float"),
        }
    }

    pub fn texture(
        &self,
        label: &str,
        size: wgpu::Extent3d,
        dimension: wgpu::TextureDimension,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        let usage = usage | wgpu::TextureUsages::TEXTURE_BINDING;
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// Its bindings are numbered from 0, as those of [`Self::bind_group`] are.
    pub fn bind_group_layout(
        &self,
        label: &str,
        visibility: wgpu::ShaderStages,
        types: impl IntoIterator<Item = wgpu::BindingType>,
    ) -> wgpu::BindGroupLayout {
        let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = types.into_iter().zip(0..).map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
    }

    pub fn bind_group<'a>(
        &self,
        label: &str,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(resource, binding)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = resources.into_iter().zip(0..).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries })
    }

    pub fn pipeline_layout(&self, label: &str, groups: &[Option<&wgpu::BindGroupLayout>]) -> wgpu::PipelineLayout {
        let descriptor =
            wgpu::PipelineLayoutDescriptor { label: Some(label), bind_group_layouts: groups, immediate_size: 0 };
        self.device.create_pipeline_layout(&descriptor)
    }

    pub fn compute_pipeline(
        &self,
        label: &str,
        layout: &wgpu::PipelineLayout,
        module: &wgpu::ShaderModule,
        entry: &str,
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(label),
            layout: Some(layout),
            module,
            entry_point: Some(entry),
            // A tile is filled before it is read.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: usage.contains(wgpu::BufferUsages::MAP_WRITE),
        })
    }
}

pub fn failure(cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    Error::of_kind(ErrorKind::Device, cause.split_whitespace().collect::<Vec<_>>().join(" "))
        .context("the GPU failed")
        .hint("try --device cpu")
}

pub fn extent(size: crate::pixels::Size) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.width as u32, height: size.height as u32, depth_or_array_layers: 1 }
}
