//! A network as dispatches, a band of rows of one layer each.

use half::f16;
use wgpu::util::DeviceExt;
use wgpu::{BufferBindingType, BufferUsages};

use super::bindings::{Bound, buffer_type};
use super::device::Gpu;
use super::wgsl::module;
use crate::graph::{MAX_NETWORK_TEXTURES, Weights};
use crate::plan::{FeatureMap, Network, Schedule, Turn};
use crate::shader::wgsl;
use crate::{Error, Result};

/// The pixels that a workgroup makes, across and down.
const WORKGROUP: [usize; 2] = [32, 8];
/// Channels in a slice.
const SLICE: usize = 4;
/// WebGPU guarantees 256 invocations in a workgroup, and a pair of slices takes 32.
const MOST_PAIRS: usize = 8;
/// A band is as tall as lets the widest map take about so many bytes, of the 128 MiB that WebGPU guarantees a binding.
const BAND_BYTES: usize = 96 << 20;

/// Frames in flight share its rings, since a queue runs them one after another.
pub struct Dispatches {
    pipelines: Vec<wgpu::ComputePipeline>,
    /// Each with its pipeline, its resources and its count of workgroups.
    turns: Vec<(usize, wgpu::BindGroup, [usize; 3])>,
}

fn row_bytes(map: &FeatureMap) -> usize {
    map.size.width * map.channels.div_ceil(SLICE) * size_of::<[f16; SLICE]>()
}

/// How many pairs of slices a workgroup makes, and how many workgroups share a pixel.
fn pairs(map: &FeatureMap) -> [usize; 2] {
    let pairs = map.channels.div_ceil(2 * SLICE);
    let workgroups = pairs.div_ceil(MOST_PAIRS);
    [pairs.div_ceil(workgroups), workgroups]
}

/// What a network that writes the texture `result` binds in group 0.
pub fn textures(network: &Network, result: usize) -> (Vec<wgpu::BindingType>, Vec<Bound>) {
    let view_dimension = wgpu::TextureViewDimension::D2;
    let sample_type = wgpu::TextureSampleType::Float { filterable: false };
    let read = wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false };
    let (access, format) = (wgpu::StorageTextureAccess::WriteOnly, wgpu::TextureFormat::Rgba16Float);
    let reads =
        network.textures.iter().cycle().take(MAX_NETWORK_TEXTURES).map(|&texture| (read, Bound::PlanTexture(texture)));
    reads
        .chain([(wgpu::BindingType::StorageTexture { access, format, view_dimension }, Bound::PlanTexture(result))])
        .unzip()
}

impl Dispatches {
    /// `textures` is the layout of group 0.
    pub fn new(gpu: &Gpu, network: &Network, textures: &wgpu::BindGroupLayout) -> Result<Self> {
        let widest = network.maps.iter().map(row_bytes).max().expect("a network has a layer");
        let schedule = Schedule::new(network, (BAND_BYTES / widest).max(1).next_multiple_of(WORKGROUP[1]));
        let has_f16 = gpu.device.features().contains(wgpu::Features::SHADER_F16);
        let filled = |usage, contents: &[u8]| {
            gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: Some("network"), contents, usage })
        };
        let read_only = BufferBindingType::Storage { read_only: true };
        let types = [BufferBindingType::Uniform, BufferBindingType::Storage { read_only: false }]
            .into_iter()
            .chain([read_only; 4]);
        let layout = gpu.bind_group_layout("network", wgpu::ShaderStages::COMPUTE, types.map(buffer_type));
        let pipeline_layout = gpu.pipeline_layout("network", &[Some(textures), Some(&layout)]);

        let ring = |name: &str, map: Option<&usize>| {
            let [width, height] = map.map_or([1; 2], |&map| network.maps[map].size.sides());
            let slices = map.map_or(0, |&map| network.maps[map].channels.div_ceil(SLICE));
            let held_rows = map.map_or(1, |&map| schedule.held_rows[map]);
            format!("const {name} = Ring(vec2i({width}, {height}), {slices}, {held_rows});")
        };
        // The one after the maps' own scatters the last of them.
        let pipeline = |place: usize| {
            let index = place.min(network.result());
            let map = &network.maps[index];
            let (entry, own) = match map.convolution {
                _ if place > index => ("scatter", wgsl!("gpu/network_ends").into()),
                None => ("gather", wgsl!("gpu/network_ends").into()),
                Some(_) => {
                    let real = if has_f16 { "enable f16; alias Real = f16;" } else { "alias Real = f32;" };
                    let (doubles, pools, [pairs, _]) = (map.doubles(0), map.pooling() == 2, pairs(map));
                    let constants = format!("const DOUBLES = {doubles}; const POOLS = {pools}; const PAIRS = {pairs};");
                    let reads = ring("FIRST", map.reads.first()) + &ring("SECOND", map.reads.get(1));
                    ("convolve", [real, &constants, &reads, wgsl!("gpu/convolve")].join("\n"))
                }
            };
            let source =
                [&own, &ring("RESULT", Some(&index)), wgsl!("gpu/features"), wgsl!("common/small_float")].join("\n");
            let parsed = naga::front::wgsl::parse_str(&source).map_err(Error::new)?;
            gpu.guarded(|| {
                Ok(gpu.compute_pipeline(entry, &pipeline_layout, &module(gpu, Some(entry), parsed, false), entry))
            })
        };
        let pipelines = crate::threads::map_on_own_threads(network.maps.len() + 1, pipeline)?;

        let rings = network.maps.iter().zip(&schedule.held_rows);
        let rings: Vec<_> = rings
            .map(|(map, rows)| gpu.buffer("features", (row_bytes(map) * rows) as u64, BufferUsages::STORAGE))
            .collect();
        let unused = filled(BufferUsages::STORAGE, &[0; 16]);
        let learnt = |map: &FeatureMap| {
            let Some(convolution) = &map.convolution else { return [unused.clone(), unused.clone()] };
            let (mut biases, weights) =
                (convolution.weights.biases.clone(), arranged(network, map, &convolution.weights));
            biases.resize(biases.len().next_multiple_of(SLICE), 0.0);
            let halves: Vec<f16> = weights.iter().map(|&weight| f16::from_f32(weight)).collect();
            let weights = if has_f16 { bytemuck::cast_slice(&halves) } else { bytemuck::cast_slice(&weights) };
            [weights, bytemuck::cast_slice(&biases)].map(|bytes| filled(BufferUsages::STORAGE, bytes))
        };
        let learnt: Vec<_> = network.maps.iter().map(learnt).collect();

        let mut turns = Vec::new();
        for Turn { map: index, rows } in &schedule.turns {
            let (map, [weights, biases]) = (&network.maps[*index], &learnt[*index]);
            let range =
                filled(BufferUsages::UNIFORM, bytemuck::cast_slice(&[rows.start as u32, rows.end as u32, 0, 0]));
            let [first, second] = [0, 1].map(|place| map.reads.get(place).map_or(&unused, |&read| &rings[read]));
            let buffers = [&range, &rings[*index], first, second, weights, biases];
            let group = gpu.bind_group("network", &layout, buffers.map(wgpu::Buffer::as_entire_binding));
            let [across, down] = [map.computed_size().width.div_ceil(WORKGROUP[0]), rows.len().div_ceil(WORKGROUP[1])];
            turns.push((*index, group.clone(), [across, down, pairs(map)[1]]));
            turns.extend((*index == network.result()).then_some((index + 1, group, [across, down, 1])));
        }
        Ok(Self { pipelines, turns })
    }

    pub fn record(&self, pass: &mut wgpu::ComputePass) {
        for (pipeline, group, workgroups) in &self.turns {
            let [across, down, deep] = workgroups.map(|count| count as u32);
            pass.set_pipeline(&self.pipelines[*pipeline]);
            pass.set_bind_group(1, group, &[]);
            pass.dispatch_workgroups(across, down, deep);
        }
    }
}

/// The kernels in the order of `convolve.wgsl`, with zeros for the channels that only fill a slice up.
fn arranged(network: &Network, map: &FeatureMap, weights: &Weights) -> Vec<f32> {
    let mut inputs: Vec<Option<usize>> = Vec::new();
    for &read in &map.reads {
        let first = inputs.iter().flatten().count();
        inputs.extend((first..first + network.maps[read].channels).map(Some));
        inputs.resize(inputs.len().next_multiple_of(SLICE), None);
    }
    let mut arranged = Vec::new();
    for pair in 0..pairs(map).iter().product() {
        for (slice, tap) in inputs.chunks(SLICE).flat_map(|slice| (0..9).map(move |tap| (slice, tap))) {
            for (first, input) in
                [2 * pair, 2 * pair + 1].into_iter().flat_map(|own| slice.iter().map(move |input| (SLICE * own, input)))
            {
                let kernel = |output: usize| weights.kernels.get(output * weights.inputs + (*input)?);
                arranged.extend(
                    (first..first + SLICE).map(|output| kernel(output).map_or(0.0, |own| own[tap / 3][tap % 3])),
                );
            }
        }
    }
    arranged
}
