//! A plan compiled for a GPU.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::device::Gpu;
use super::frame::InFlight;
use super::pipeline::Pipeline;
use crate::pixels::Pixels;
use crate::plan::{Executed, Plan, Task};
use crate::threads::map_on_own_threads;
use crate::{Error, ErrorKind, Result};

/// Enough for one frame to be uploaded and one read back while another is shaded.
const FRAMES_IN_FLIGHT: usize = 3;

pub struct Program {
    gpu: Arc<Gpu>,
    pipelines: Vec<Pipeline>,
    frames: Mutex<Frames>,
    frame_returned: Condvar,
}

#[derive(Default)]
struct Frames {
    idle: Vec<InFlight>,
    busy: usize,
}

impl Program {
    /// The plan must have a step.
    pub fn new(gpu: &Arc<Gpu>, plan: &Plan) -> Result<Self> {
        let limits = gpu.device.limits();
        for texture in &plan.textures {
            let is_staged = texture.slot.is_none() || texture.last_reader.is_none();
            if texture.size().sides().iter().any(|&side| side > limits.max_texture_dimension_2d as usize)
                || is_staged && texture.bytes() > limits.max_buffer_size
            {
                return Err(Error::of_kind(
                    ErrorKind::Device,
                    format!("a texture of {} does not fit {}", texture.size(), gpu.info.name),
                )
                .hint("use --device cpu"));
            }
        }
        let pipelines =
            map_on_own_threads(plan.steps.len(), |step| gpu.guarded(|| Pipeline::new(gpu, plan, &plan.steps[step])))?;
        Ok(Self { gpu: gpu.clone(), pipelines, frames: Mutex::default(), frame_returned: Condvar::new() })
    }

    /// Makes one frame. Several threads may call this at once, and then overlap their transfers.
    pub fn run(&self, plan: &Plan, inputs: &[Arc<Pixels>], task: Task) -> Result<Executed> {
        let Self { gpu, pipelines, .. } = self;
        let frames = || self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        // A thread of a shared pool may have been lent to this frame by one that is busy, so it never waits.
        let may_wait = rayon::current_thread_index().is_none() || rayon::current_num_threads() == 1;
        let idle = {
            let is_full = |frames: &mut Frames| may_wait && frames.busy >= FRAMES_IN_FLIGHT;
            let mut frames = self.frame_returned.wait_while(frames(), is_full).unwrap_or_else(PoisonError::into_inner);
            frames.busy += 1;
            frames.idle.pop()
        };
        let ran = gpu.guarded(|| {
            let frame = idle.unwrap_or_else(|| InFlight::new(gpu, plan, pipelines));
            frame.run(gpu, plan, pipelines, inputs, task).map(|executed| (executed, frame))
        });
        let mut frames = frames();
        frames.busy -= 1;
        self.frame_returned.notify_one();
        // A frame that fails is not put back, so nothing stale can ever be read from it.
        ran.map(|(executed, frame)| {
            frames.idle.push(frame);
            executed
        })
    }
}
