//! The textures and buffers of one frame in flight, which later frames use again.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use wgpu::{BufferUsages, TextureUsages};

use super::pipeline::Pipeline;
use super::transfer::Staging;
use super::{Gpu, extent, failure};
use crate::Result;
use crate::image::Pixels;
use crate::plan::{Plan, Texture};
use crate::shader::FrameValues;

pub struct Frame {
    uploads: Vec<Staging>,
    download: Staging,
    values: wgpu::Buffer,
    /// For each texture of the plan. Those that share a slot share a view.
    views: Vec<wgpu::TextureView>,
    bind_groups: Vec<wgpu::BindGroup>,
}

impl Frame {
    pub fn new(gpu: &Gpu, plan: &Plan, pipelines: &[Pipeline]) -> Self {
        let create = |texture: &Texture, usage| {
            gpu.texture(
                &texture.name,
                extent(texture.size),
                wgpu::TextureDimension::D2,
                gpu.texture_format(texture.format).0,
                usage,
            )
        };
        let inputs: Vec<_> = plan.inputs().iter().map(|input| create(input, TextureUsages::COPY_DST)).collect();
        let create_slot = |slot| {
            let writers: Vec<_> =
                plan.steps.iter().filter(|step| plan.textures[step.writes].slot == Some(slot)).collect();
            let usage = writers.iter().map(|step| {
                if step.shader.is_fragment { TextureUsages::RENDER_ATTACHMENT } else { TextureUsages::STORAGE_BINDING }
            });
            create(&plan.textures[writers[0].writes], usage.collect::<TextureUsages>() | TextureUsages::COPY_SRC)
        };
        let slots: Vec<_> = (0..plan.slots).map(create_slot).collect();
        let textures: Vec<_> = plan
            .textures
            .iter()
            .enumerate()
            .map(|(index, texture)| texture.slot.map_or_else(|| &inputs[index], |slot| &slots[slot]))
            .collect();
        let views: Vec<_> = textures.iter().map(|texture| texture.create_view(&Default::default())).collect();
        // OpenGL wants a uniform buffer to be a multiple of 16 bytes.
        let values = gpu.buffer(
            "frame",
            size_of::<FrameValues>().next_multiple_of(16) as u64,
            BufferUsages::UNIFORM | BufferUsages::COPY_DST,
        );
        Self {
            uploads: inputs
                .iter()
                .map(|input| Staging::new(gpu, input, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC))
                .collect(),
            download: Staging::new(gpu, textures[textures.len() - 1], BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            bind_groups: pipelines.iter().map(|pipeline| pipeline.bind_group(gpu, &views, &values)).collect(),
            values,
            views,
        }
    }

    /// Uploads, runs every step and reads back. With `profile`, it also gives each step's time.
    pub fn run(
        &self,
        gpu: &Gpu,
        plan: &Plan,
        pipelines: &[Pipeline],
        inputs: &[Arc<Pixels>],
        values: FrameValues,
        profile: bool,
    ) -> Result<(Pixels, Vec<Duration>)> {
        let new_encoder = || gpu.device.create_command_encoder(&Default::default());
        let mut encoder = new_encoder();
        gpu.queue.write_buffer(&self.values, 0, bytemuck::bytes_of(&values));
        self.uploads.iter().zip(inputs).try_for_each(|(staging, pixels)| staging.upload(pixels, &mut encoder))?;

        // lavapipe's timestamps sometimes leave out nearly all of a step.
        let has_timestamps = gpu.info.hardware && gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timestamps = (profile && has_timestamps).then(|| Timestamps::new(gpu, pipelines.len()));
        let mut times = Vec::new();
        for ((pipeline, group), step) in pipelines.iter().zip(&self.bind_groups).zip(0..) {
            if profile && timestamps.is_none() {
                // Without timestamps, a step is timed by running it alone.
                finish(gpu, std::mem::replace(&mut encoder, new_encoder()), [])?;
                let (started, mut alone) = (Instant::now(), new_encoder());
                pipeline.record(&mut alone, group, &self.views, None);
                times.push(finish(gpu, alone, []).map(|()| started.elapsed())?);
            } else {
                pipeline.record(
                    &mut encoder,
                    group,
                    &self.views,
                    timestamps.as_ref().map(|timestamps| (&timestamps.queries, 2 * step)),
                );
            }
        }
        self.download.record_download(&mut encoder);
        timestamps.iter().for_each(|timestamps| timestamps.record_download(&mut encoder));

        let to_read =
            [&self.download.buffer].into_iter().chain(timestamps.iter().map(|timestamps| &timestamps.readable));
        let to_fill = self.uploads.iter().map(|staging| (&staging.buffer, wgpu::MapMode::Write));
        finish(gpu, encoder, to_read.map(|buffer| (buffer, wgpu::MapMode::Read)).chain(to_fill))?;
        Ok((self.download.download(plan.output)?, timestamps.map_or(Ok(times), |timestamps| timestamps.times(gpu))?))
    }
}

/// Submits, and waits until the work is done and the buffers are mapped. Other frames' work goes on meanwhile.
fn finish<'a>(
    gpu: &Gpu,
    encoder: wgpu::CommandEncoder,
    maps: impl IntoIterator<Item = (&'a wgpu::Buffer, wgpu::MapMode)>,
) -> Result<()> {
    let (sender, mapped) = mpsc::channel();
    for (buffer, mode) in maps {
        let sender = sender.clone();
        encoder.map_buffer_on_submit(buffer, mode, .., move |result| drop(sender.send(result)));
    }
    drop(sender);
    let submission = gpu.queue.submit([encoder.finish()]);
    gpu.device.poll(wgpu::PollType::Wait { submission_index: submission, timeout: None }).map_err(failure)?;
    // Another thread's poll may be the one that runs our callbacks.
    loop {
        match mapped.recv_timeout(Duration::from_millis(1)) {
            Ok(result) => result.map_err(failure)?,
            Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
            Err(mpsc::RecvTimeoutError::Timeout) => match gpu.lost.get() {
                Some(reason) => return Err(failure(reason)),
                None => _ = gpu.device.poll(wgpu::PollType::Poll).map_err(failure)?,
            },
        }
    }
}

/// Two timestamps for each step.
struct Timestamps {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
}

impl Timestamps {
    fn new(gpu: &Gpu, steps: usize) -> Self {
        let count = 2 * steps as u32;
        let bytes = u64::from(count * wgpu::QUERY_SIZE);
        Self {
            queries: gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("steps"),
                ty: wgpu::QueryType::Timestamp,
                count,
            }),
            resolved: gpu.buffer("timestamps", bytes, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: gpu.buffer("timestamps", bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }

    fn record_download(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.resolve_query_set(&self.queries, 0..self.resolved.size() as u32 / wgpu::QUERY_SIZE, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, None);
    }

    fn times(&self, gpu: &Gpu) -> Result<Vec<Duration>> {
        let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(&self.readable.get_mapped_range(..).map_err(failure)?);
        let seconds_per_tick = f64::from(gpu.queue.get_timestamp_period()) * 1e-9;
        Ok(ticks
            .into_iter()
            .map(|[start, end]| Duration::from_secs_f64(end.saturating_sub(start) as f64 * seconds_per_tick))
            .collect())
    }
}
