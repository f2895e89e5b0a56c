//! One step as a wgpu pipeline, with the resources that never change.

use std::borrow::Cow;
use std::fmt::Write;

use wgpu::util::DeviceExt;

use super::Gpu;
use crate::cpu::Varyings;
use crate::graph::Format;
use crate::image::Size;
use crate::image::interleave::interleave;
use crate::plan::{Plan, Step};
use crate::shader::{Resource, Shader, Table};
use crate::{Error, Result};

/// `compute.wgsl` must agree.
const WORKGROUP: [usize; 2] = [16, 8];

enum Work {
    Dispatch(wgpu::ComputePipeline, Size),
    Draw(wgpu::RenderPipeline),
}

/// What a binding is bound to.
enum Bound {
    /// A texture of the plan, which each frame in flight has its own copy of.
    PlanTexture(usize),
    FrameValues,
    Table(wgpu::TextureView),
    Uniform(wgpu::Buffer),
    Sampler(wgpu::Sampler),
}

pub struct Pipeline {
    name: String,
    work: Work,
    layout: wgpu::BindGroupLayout,
    bound: Vec<Bound>,
    writes: usize,
}

impl Pipeline {
    pub fn new(gpu: &Gpu, plan: &Plan, step: &Step) -> Result<Self> {
        let (shader, destination) = (&step.shader, &plan.textures[step.writes]);
        let (format, format_name) = gpu.texture_format(destination.format);
        let filters =
            shader.bindings.iter().any(|(_, resource)| matches!(resource, Resource::Sampler { bilinear: true }));
        let reads_floats = step.reads.iter().any(|&read| plan.textures[read].format.sample().bytes() == 4);
        if filters && reads_floats && !gpu.device.features().contains(wgpu::Features::FLOAT32_FILTERABLE) {
            return Err(
                Error::new("this GPU cannot filter 32-bit floats").hint("use --device cpu, or sampler = \"nearest\"")
            );
        }

        let (mut types, mut bound): (Vec<_>, Vec<_>) =
            shader.bindings.iter().map(|(name, resource)| bind(gpu, name, resource, filters)).unzip();
        if !shader.is_fragment {
            types.push(wgpu::BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format,
                view_dimension: wgpu::TextureViewDimension::D2,
            });
            bound.push(Bound::PlanTexture(step.writes));
        }
        let visibility = if shader.is_fragment { wgpu::ShaderStages::FRAGMENT } else { wgpu::ShaderStages::COMPUTE };
        let entries: Vec<_> = types
            .into_iter()
            .zip(0..)
            .map(|(ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
            .collect();
        let label = Some(step.name.as_str());
        let layout = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let pipeline_layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });

        let work = if shader.is_fragment {
            Work::Draw(render_pipeline(gpu, label, shader, &pipeline_layout, format)?)
        } else {
            let entry = format!(
                "alias Destination = texture_storage_2d<{format_name}, write>;\nconst STORES_HALF = {};\nfn shade(pixel: vec2i) -> vec4f {{ return {}(pixel); }}\n{}\n{}",
                destination.format == Format::Rgba16Float,
                shader.main().name,
                include_str!("../../shaders/common/small_float.wgsl"),
                include_str!("../../shaders/gpu/compute.wgsl"),
            );
            let descriptor = wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&pipeline_layout),
                module: &module(gpu, label, shader.parse(&entry)?.module),
                entry_point: Some("main"),
                compilation_options: Default::default(),
                cache: None,
            };
            Work::Dispatch(gpu.device.create_compute_pipeline(&descriptor), destination.size)
        };
        Ok(Self { name: step.name.clone(), work, layout, bound, writes: step.writes })
    }

    /// `views` has one entry for each texture of the plan.
    pub fn bind_group(&self, gpu: &Gpu, views: &[wgpu::TextureView], frame_values: &wgpu::Buffer) -> wgpu::BindGroup {
        let entries = self.bound.iter().zip(0..).map(|(bound, binding)| {
            let resource = match bound {
                Bound::PlanTexture(index) => wgpu::BindingResource::TextureView(&views[*index]),
                Bound::FrameValues => frame_values.as_entire_binding(),
                Bound::Table(view) => wgpu::BindingResource::TextureView(view),
                Bound::Uniform(buffer) => buffer.as_entire_binding(),
                Bound::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            };
            wgpu::BindGroupEntry { binding, resource }
        });
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(&self.name),
            layout: &self.layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    /// Records the step. `timestamps` is a query set, and the first of the two queries that bracket the step.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        group: &wgpu::BindGroup,
        views: &[wgpu::TextureView],
        timestamps: Option<(&wgpu::QuerySet, u32)>,
    ) {
        macro_rules! bracket {
            ($writes:ident) => {
                timestamps.map(|(query_set, first)| wgpu::$writes {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                })
            };
        }
        let label = Some(self.name.as_str());
        match &self.work {
            Work::Dispatch(pipeline, size) => {
                let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                    label,
                    timestamp_writes: bracket!(ComputePassTimestampWrites),
                });
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(
                    size.width.div_ceil(WORKGROUP[0]) as u32,
                    size.height.div_ceil(WORKGROUP[1]) as u32,
                    1,
                );
            }
            Work::Draw(pipeline) => {
                let ops = wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
                    store: wgpu::StoreOp::Store,
                };
                let target = wgpu::RenderPassColorAttachment {
                    view: &views[self.writes],
                    depth_slice: None,
                    resolve_target: None,
                    ops,
                };
                let timestamp_writes = bracket!(RenderPassTimestampWrites);
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    label,
                    color_attachments: &[Some(target)],
                    timestamp_writes,
                    ..Default::default()
                });
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.draw(0..3, 0..1);
            }
        }
    }
}

fn module(gpu: &Gpu, label: Option<&str>, module: naga::Module) -> wgpu::ShaderModule {
    gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label,
        source: wgpu::ShaderSource::Naga(Cow::Owned(module)),
    })
}

fn bind(gpu: &Gpu, name: &str, resource: &Resource, filterable: bool) -> (wgpu::BindingType, Bound) {
    let texture = |view_dimension| wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable },
        view_dimension,
        multisampled: false,
    };
    let uniform = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    match resource {
        Resource::Texture(own) => (texture(wgpu::TextureViewDimension::D2), Bound::PlanTexture(own.index)),
        Resource::Table(table) => {
            let dimension =
                if table.slices.is_some() { wgpu::TextureViewDimension::D3 } else { wgpu::TextureViewDimension::D2 };
            (texture(dimension), Bound::Table(upload_table(gpu, name, table, dimension.compatible_texture_dimension())))
        }
        Resource::Frame => (uniform, Bound::FrameValues),
        Resource::Uniform(words) => {
            let descriptor = wgpu::util::BufferInitDescriptor {
                label: Some(name),
                contents: bytemuck::cast_slice(words),
                usage: wgpu::BufferUsages::UNIFORM,
            };
            (uniform, Bound::Uniform(gpu.device.create_buffer_init(&descriptor)))
        }
        &Resource::Sampler { bilinear } => {
            let (filter, kind) = match bilinear {
                true => (wgpu::FilterMode::Linear, wgpu::SamplerBindingType::Filtering),
                false => (wgpu::FilterMode::Nearest, wgpu::SamplerBindingType::NonFiltering),
            };
            let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                label: Some(name),
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            });
            (wgpu::BindingType::Sampler(kind), Bound::Sampler(sampler))
        }
    }
}

fn upload_table(gpu: &Gpu, name: &str, table: &Table, dimension: wgpu::TextureDimension) -> wgpu::TextureView {
    let (layout, slices) = (table.pixels.layout(), table.slices.unwrap_or(1));
    let (format, channels) =
        if layout.channels == 1 { (wgpu::TextureFormat::R32Float, 1) } else { (wgpu::TextureFormat::Rgba32Float, 4) };
    let mut texels = vec![0f32; layout.size.area() as usize * channels];
    for (y, row) in texels.chunks_exact_mut(layout.size.width * channels).enumerate() {
        interleave(layout, table.pixels.row(y), channels, bytemuck::cast_slice_mut(row));
    }
    let size = wgpu::Extent3d {
        depth_or_array_layers: slices as u32,
        ..super::extent(Size::new(layout.size.width, layout.size.height / slices))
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

fn render_pipeline(
    gpu: &Gpu,
    label: Option<&str>,
    shader: &Shader,
    layout: &wgpu::PipelineLayout,
    format: wgpu::TextureFormat,
) -> Result<wgpu::RenderPipeline> {
    let parsed = shader.parse("")?;
    let vertex = naga::front::wgsl::parse_str(&vertex_stage(&Varyings::of(shader, &parsed)?)).map_err(Error::new)?;
    let (vertex, fragment) = (module(gpu, label, vertex), module(gpu, label, parsed.module));
    Ok(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: &vertex,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module: &fragment,
            entry_point: Some(&shader.main().name),
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    }))
}

/// The full-screen triangle, giving just what a fragment stage takes.
fn vertex_stage(varyings: &Varyings) -> String {
    let (mut members, mut values) = (String::new(), String::new());
    for (location, varying) in &varyings.0 {
        let ty = ["f32", "vec2f", "vec3f", "vec4f"][varying.planes.len() - 1];
        let components: Vec<_> =
            varying.planes.iter().map(|[c, a, b]| format!("{c:e} + {a:e} * uv.x + {b:e} * uv.y")).collect();
        let _ = write!(members, "@location({location}) @interpolate({}) at{location}: {ty}, ", varying.interpolation);
        let _ = write!(values, "{ty}({}), ", components.join(", "));
    }
    format!(
        "struct Varyings {{ @builtin(position) position: vec4f, {members}}}\nfn varyings(position: vec4f, uv: vec2f) -> Varyings {{ return Varyings(position, {values}); }}\n{}",
        include_str!("../../shaders/gpu/triangle.wgsl")
    )
}
