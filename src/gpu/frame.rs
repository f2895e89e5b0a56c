//! The textures and buffers of one frame in flight, which later frames use again.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use wgpu::{BufferUsages, TextureUsages};

use super::Gpu;
use super::bins::Bins;
use super::device::{extent, failure};
use super::pipeline::Pipeline;
use super::transfer::Staging;
use crate::Result;
use crate::pixels::Pixels;
use crate::plan::{Executed, FrameValues, Host, Plan, Task, Texture};

pub struct InFlight {
    uploads: Vec<Staging>,
    /// Each with its texture of the plan.
    downloads: Vec<(usize, Staging)>,
    bins: Bins,
    values: wgpu::Buffer,
    /// For each texture of the plan. Those that share a slot share a view.
    views: Vec<wgpu::TextureView>,
    bind_groups: Vec<wgpu::BindGroup>,
}

impl InFlight {
    pub fn new(gpu: &Gpu, plan: &Plan, pipelines: &[Pipeline]) -> Self {
        let create = |texture: &Texture, usage| {
            gpu.texture(
                &texture.name,
                extent(texture.size()),
                wgpu::TextureDimension::D2,
                gpu.texture_format(texture.format).0,
                usage,
            )
        };
        let inputs: Vec<_> = plan.inputs().iter().map(|input| create(input, TextureUsages::COPY_DST)).collect();
        let create_slot = |slot| {
            let written = plan.steps.iter().filter_map(|step| {
                Some((&plan.textures[step.writes?], step.shader().is_some_and(|shader| shader.is_fragment)))
            });
            let written: Vec<_> = written.filter(|(texture, _)| texture.slot == Some(slot)).collect();
            let usage = written.iter().map(|(_, is_drawn)| {
                if *is_drawn { TextureUsages::RENDER_ATTACHMENT } else { TextureUsages::STORAGE_BINDING }
            });
            create(written[0].0, usage.collect::<TextureUsages>() | TextureUsages::COPY_SRC)
        };
        let slots: Vec<_> = (0..plan.slots).map(create_slot).collect();
        let textures: Vec<_> = plan
            .textures
            .iter()
            .enumerate()
            .map(|(index, texture)| texture.slot.map_or_else(|| &inputs[index], |slot| &slots[slot]))
            .collect();
        let views: Vec<_> = textures.iter().map(|texture| texture.create_view(&Default::default())).collect();
        let value_bytes = size_of_val(FrameValues::new(plan, 0, 1.0).words()) as u64;
        let values =
            gpu.buffer("frame", value_bytes, BufferUsages::UNIFORM | BufferUsages::COPY_DST | BufferUsages::COPY_SRC);
        let (bins, readable) = (Bins::new(gpu, plan), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        Self {
            uploads: inputs
                .iter()
                .map(|input| Staging::new(gpu, input, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC))
                .collect(),
            downloads: plan
                .results()
                .map(|texture| (texture, Staging::new(gpu, textures[texture], readable)))
                .collect(),
            bind_groups: pipelines
                .iter()
                .map(|pipeline| pipeline.bind_group(gpu, &views, &values, &bins.counted))
                .collect(),
            bins,
            values,
            views,
        }
    }

    /// Uploads, runs the task's steps and reads back.
    pub fn run(
        &self,
        gpu: &Gpu,
        plan: &Plan,
        pipelines: &[Pipeline],
        inputs: &[Arc<Pixels>],
        task: Task,
    ) -> Result<Executed> {
        let Task { steps, host, pool, profile } = task;
        let new_encoder = || gpu.device.create_command_encoder(&Default::default());
        let write_values =
            |host: &dyn Host| gpu.queue.write_buffer(&self.values, 0, bytemuck::cast_slice(host.values().words()));
        let mut encoder = new_encoder();
        write_values(host);
        encoder.clear_buffer(&self.bins.counted, 0, None);
        self.uploads.iter().zip(inputs).try_for_each(|(staging, pixels)| staging.upload(pixels, &mut encoder))?;

        // lavapipe's timestamps sometimes leave out nearly all of a step.
        let has_timestamps = gpu.info.hardware && gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timestamps = (profile && has_timestamps).then(|| Timestamps::new(gpu, pipelines.len()));
        let (mut times, mut unread) = (vec![Duration::ZERO; if profile { steps.len() } else { 0 }], Vec::new());
        for (index, step) in plan.steps.iter().enumerate().filter(|&(index, _)| steps[index]) {
            if step.uses.iter().any(|reduction| unread.contains(reduction)) {
                self.bins.record_download(&mut encoder);
                finish(
                    gpu,
                    std::mem::replace(&mut encoder, new_encoder()),
                    [(&self.bins.readable, wgpu::MapMode::Read)],
                )?;
                self.bins.hand_over(plan, &std::mem::take(&mut unread), host)?;
                write_values(host);
            }
            let (pipeline, group) = (&pipelines[index], &self.bind_groups[index]);
            if profile && timestamps.is_none() {
                // Without timestamps, a step is timed by running it alone.
                finish(gpu, std::mem::replace(&mut encoder, new_encoder()), [])?;
                let (started, mut alone) = (Instant::now(), new_encoder());
                pipeline.record(&mut alone, group, &self.views, &self.values, None);
                times[index] = finish(gpu, alone, []).map(|()| started.elapsed())?;
            } else {
                let queries = timestamps.as_ref().map(|timestamps| (&timestamps.queries, 2 * index as u32));
                pipeline.record(&mut encoder, group, &self.views, &self.values, queries);
            }
            unread.extend(step.tallies());
        }

        let is_made =
            |texture: usize| plan.steps.iter().zip(steps).any(|(step, &ran)| ran && step.writes == Some(texture));
        let downloads: Vec<_> = self.downloads.iter().filter(|(texture, _)| is_made(*texture)).collect();
        let bins = (!unread.is_empty()).then_some(&self.bins);
        downloads.iter().for_each(|(_, staging)| staging.record_download(&mut encoder));
        bins.iter().for_each(|bins| bins.record_download(&mut encoder));
        timestamps.iter().for_each(|timestamps| timestamps.record_download(&mut encoder));
        let to_read = (downloads.iter().map(|(_, staging)| &staging.buffer))
            .chain(bins.map(|bins| &bins.readable))
            .chain(timestamps.iter().map(|timestamps| &timestamps.readable));
        let to_fill = self.uploads.iter().map(|staging| (&staging.buffer, wgpu::MapMode::Write));
        finish(gpu, encoder, to_read.map(|buffer| (buffer, wgpu::MapMode::Read)).chain(to_fill))?;

        bins.map_or(Ok(()), |bins| bins.hand_over(plan, &unread, host))?;
        let mut textures: Vec<_> = (0..plan.textures.len()).map(|index| inputs.get(index).cloned()).collect();
        for (texture, staging) in downloads {
            textures[*texture] = Some(Arc::new(staging.download(pool, plan.textures[*texture].layout)?));
        }
        Ok(Executed { textures, times: timestamps.map_or(Ok(times), |timestamps| timestamps.times(gpu))? })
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
