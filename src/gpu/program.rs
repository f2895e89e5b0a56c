//! A plan compiled for a GPU.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rayon::prelude::*;

use super::Gpu;
use super::frame::Frame;
use super::pipeline::Pipeline;
use crate::image::Pixels;
use crate::plan::Plan;
use crate::shader::FrameValues;
use crate::{Error, Result};

/// Enough for one frame to be uploaded and one read back while another is shaded.
const FRAMES_IN_FLIGHT: usize = 3;

pub struct Program {
    gpu: Arc<Gpu>,
    pipelines: Vec<Pipeline>,
    frames: [Mutex<Option<Frame>>; FRAMES_IN_FLIGHT],
    turn: AtomicUsize,
}

impl Program {
    /// The plan must have a step.
    pub fn new(gpu: &Arc<Gpu>, plan: &Plan) -> Result<Self> {
        let limits = gpu.device.limits();
        for texture in &plan.textures {
            let is_staged = texture.slot.is_none() || texture.last_reader.is_none();
            if texture.size.sides().iter().any(|&side| side > limits.max_texture_dimension_2d as usize)
                || is_staged && texture.bytes() > limits.max_buffer_size
            {
                return Err(Error::new(format!("a texture of {} does not fit {}", texture.size, gpu.info.name))
                    .hint("use --device cpu"));
            }
        }
        let pipelines =
            plan.steps.par_iter().map(|step| gpu.guarded(|| Pipeline::new(gpu, plan, step))).collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), pipelines, frames: Default::default(), turn: AtomicUsize::new(0) })
    }

    /// Makes one frame. Several threads may call this at once, and then overlap their transfers.
    pub fn run(
        &self,
        plan: &Plan,
        inputs: &[Arc<Pixels>],
        values: FrameValues,
        profile: bool,
    ) -> Result<(Pixels, Vec<Duration>)> {
        let mut place = self.frames.iter().find_map(|frame| frame.try_lock().ok()).unwrap_or_else(|| {
            self.frames[self.turn.fetch_add(1, Ordering::Relaxed) % FRAMES_IN_FLIGHT]
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        });
        // A frame that fails is not put back, so nothing stale can ever be read from it.
        let frame =
            place.take().map_or_else(|| self.gpu.guarded(|| Ok(Frame::new(&self.gpu, plan, &self.pipelines))), Ok)?;
        let result = self.gpu.guarded(|| frame.run(&self.gpu, plan, &self.pipelines, inputs, values, profile))?;
        *place = Some(frame);
        Ok(result)
    }
}
