//! One step as a wgpu pipeline, with the resources that never change.

use super::Gpu;
use super::arrays::bind_constant_arrays;
use super::bindings::{Bound, bind, buffer_type, filled_buffer};
use super::bins::tally_source;
use super::network::{self, Dispatches};
use super::wgsl::{WORKGROUP, compute_entry, module, vertex_stage};
use crate::cpu::Varyings;
use crate::pixels::Size;
use crate::plan::{Plan, Step};
use crate::shader::{Parsed, Resource, Sampler, Shader, Word};
use crate::{Error, Result};

enum Work {
    Dispatch(wgpu::ComputePipeline, Size),
    /// It draws into this texture of the plan.
    Draw(wgpu::RenderPipeline, usize),
    Network(Dispatches),
}

pub struct Pipeline {
    name: String,
    work: Work,
    layout: wgpu::BindGroupLayout,
    bound: Vec<Bound>,
    /// Each word of a uniform that changes with the frame: its buffer, its place there, and its place among the values.
    frame_words: Vec<(wgpu::Buffer, usize, usize)>,
}

impl Pipeline {
    pub fn new(gpu: &Gpu, plan: &Plan, step: &Step) -> Result<Self> {
        let Some((network, result)) = step.network().zip(step.writes) else {
            return Self::of_shader(gpu, plan, step, step.shader().expect("the plan is one to run"));
        };
        let (types, bound) = network::textures(network, result);
        let layout = gpu.bind_group_layout(&step.name, wgpu::ShaderStages::COMPUTE, types);
        let work = Work::Network(Dispatches::new(gpu, network, &layout)?);
        Ok(Self { name: step.name.clone(), work, layout, bound, frame_words: Vec::new() })
    }

    fn of_shader(gpu: &Gpu, plan: &Plan, step: &Step, shader: &Shader) -> Result<Self> {
        let destination = step.writes.map(|texture| &plan.textures[texture]);
        let target = step.writes.zip(destination.map(|texture| gpu.texture_format(texture.format).0));
        let filters = shader
            .bindings
            .iter()
            .any(|(_, resource)| matches!(resource, Resource::Sampler(Sampler { bilinear: true, .. })));
        let is_unfilterable = |&read: &usize| {
            let (format, _) = gpu.texture_format(plan.textures[read].format);
            format.sample_type(None, Some(gpu.device.features()))
                != Some(wgpu::TextureSampleType::Float { filterable: true })
        };
        if filters && step.reads.iter().any(is_unfilterable) {
            return Err(
                Error::new("this GPU cannot filter 32-bit floats").hint("use --device cpu, or sampler = \"nearest\"")
            );
        }
        let (mut types, mut bound): (Vec<_>, Vec<_>) =
            shader.bindings.iter().map(|(name, resource)| bind(gpu, name, resource, filters)).unzip();
        let entry = if shader.is_fragment { String::new() } else { compute_entry(gpu, shader, destination) };
        let mut parsed = shader.parse(&(tally_source(plan, step) + &entry))?;
        if gpu.adapter.get_info().backend == wgpu::Backend::Gl && has_uniform_of_two_rows(&parsed.module) {
            return Err(Error::new("OpenGL misreads a uniform matrix of two rows")
                .hint("use --device cpu, or pass its columns as vectors"));
        }
        if let Some((texture, format)) = target.filter(|_| !shader.is_fragment) {
            types.push(wgpu::BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format,
                view_dimension: wgpu::TextureViewDimension::D2,
            });
            bound.push(Bound::PlanTexture(texture));
        }
        if !shader.is_fragment {
            for values in bind_constant_arrays(&mut parsed, bound.len() as u32) {
                types.push(buffer_type(wgpu::BufferBindingType::Storage { read_only: true }));
                bound.push(filled_buffer(gpu, "array", bytemuck::cast_slice(&values), wgpu::BufferUsages::STORAGE));
            }
        }
        let visibility = if shader.is_fragment { wgpu::ShaderStages::FRAGMENT } else { wgpu::ShaderStages::COMPUTE };
        let (label, layout) = (Some(step.name.as_str()), gpu.bind_group_layout(&step.name, visibility, types));
        let pipeline_layout = gpu.pipeline_layout(&step.name, &[Some(&layout)]);
        let work = if let Some((texture, format)) = target.filter(|_| shader.is_fragment) {
            Work::Draw(render_pipeline(gpu, label, shader, parsed, &pipeline_layout, format)?, texture)
        } else {
            let module = module(gpu, label, parsed.module, shader.has_foreign_code);
            Work::Dispatch(gpu.compute_pipeline(&step.name, &pipeline_layout, &module, "main"), step.size)
        };
        let mut frame_words = Vec::new();
        for ((_, resource), bound) in shader.bindings.iter().zip(&bound) {
            let (Resource::Uniform(words), Bound::Buffer(buffer)) = (resource, bound) else { continue };
            let changing = |(to, word): (usize, &Word)| {
                if let Word::OfFrame(from) = *word { Some((buffer.clone(), to, from)) } else { None }
            };
            frame_words.extend(words.iter().enumerate().filter_map(changing));
        }
        Ok(Self { name: step.name.clone(), work, layout, bound, frame_words })
    }

    /// `views` has one entry for each texture of the plan.
    pub fn bind_group(
        &self,
        gpu: &Gpu,
        views: &[wgpu::TextureView],
        frame_values: &wgpu::Buffer,
        bins: &wgpu::Buffer,
    ) -> wgpu::BindGroup {
        let resources = self.bound.iter().map(|bound| match bound {
            Bound::PlanTexture(index) => wgpu::BindingResource::TextureView(&views[*index]),
            Bound::FrameValues => frame_values.as_entire_binding(),
            Bound::Bins => bins.as_entire_binding(),
            Bound::Table(view) => wgpu::BindingResource::TextureView(view),
            Bound::Buffer(buffer) => buffer.as_entire_binding(),
            Bound::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        });
        gpu.bind_group(&self.name, &self.layout, resources)
    }

    /// Records the step. `timestamps` is a query set, and the first of the two queries that bracket the step.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        group: &wgpu::BindGroup,
        views: &[wgpu::TextureView],
        frame_values: &wgpu::Buffer,
        timestamps: Option<(&wgpu::QuerySet, u32)>,
    ) {
        for (buffer, to, from) in &self.frame_words {
            encoder.copy_buffer_to_buffer(frame_values, 4 * *from as u64, buffer, 4 * *to as u64, 4);
        }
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
        let compute = wgpu::ComputePassDescriptor { label, timestamp_writes: bracket!(ComputePassTimestampWrites) };
        match &self.work {
            Work::Network(dispatches) => {
                let mut pass = encoder.begin_compute_pass(&compute);
                pass.set_bind_group(0, group, &[]);
                dispatches.record(&mut pass);
            }
            Work::Dispatch(pipeline, size) => {
                let mut pass = encoder.begin_compute_pass(&compute);
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(
                    size.width.div_ceil(WORKGROUP[0]) as u32,
                    size.height.div_ceil(WORKGROUP[1]) as u32,
                    1,
                );
            }
            Work::Draw(pipeline, texture) => {
                let ops = wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT),
                    store: wgpu::StoreOp::Store,
                };
                let target = wgpu::RenderPassColorAttachment {
                    view: &views[*texture],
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

/// WGSL puts such a matrix's columns 8 bytes apart and GLSL 16, which naga does not bridge.
fn has_uniform_of_two_rows(module: &naga::Module) -> bool {
    fn holds_one(module: &naga::Module, ty: naga::Handle<naga::Type>) -> bool {
        match &module.types[ty].inner {
            naga::TypeInner::Matrix { rows, .. } => *rows == naga::VectorSize::Bi,
            naga::TypeInner::Array { base, .. } => holds_one(module, *base),
            naga::TypeInner::Struct { members, .. } => members.iter().any(|member| holds_one(module, member.ty)),
            _ => false,
        }
    }
    let mut uniforms = module.global_variables.iter().filter(|(_, global)| global.space == naga::AddressSpace::Uniform);
    uniforms.any(|(_, global)| holds_one(module, global.ty))
}

fn render_pipeline(
    gpu: &Gpu,
    label: Option<&str>,
    shader: &Shader,
    parsed: Parsed,
    layout: &wgpu::PipelineLayout,
    format: wgpu::TextureFormat,
) -> Result<wgpu::RenderPipeline> {
    let vertex = naga::front::wgsl::parse_str(&vertex_stage(&Varyings::of(shader, &parsed)?)).map_err(Error::new)?;
    let (vertex, fragment) = (module(gpu, label, vertex, false), module(gpu, label, parsed.module, true));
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
