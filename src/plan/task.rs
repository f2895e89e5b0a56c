//! What an executor is given for one frame, and what it gives back.

use std::sync::Arc;
use std::time::Duration;

use super::parts::Plan;
use crate::graph::Bin;
use crate::pixels::{Pixels, Pool};

/// The values that change with each frame, without the shaders being compiled again. `step.wgsl` mirrors them.
#[derive(Clone, Debug)]
pub struct FrameValues(Vec<[u32; 4]>);

impl FrameValues {
    pub fn new(plan: &Plan, frame: i64, fps: f64) -> Self {
        let mut values = vec![[0; 4]; 1 + plan.reductions.len().max(1)];
        values[0] =
            [(frame as i32).cast_unsigned(), (frame as f32).to_bits(), ((frame as f64 / fps) as f32).to_bits(), 0];
        Self(values)
    }

    /// Sets what a reduction came to.
    pub fn set(&mut self, reduction: usize, value: [f32; 4]) {
        self.0[1 + reduction] = value.map(f32::to_bits);
    }

    pub fn words(&self) -> &[u32] {
        self.0.as_flattened()
    }
}

/// The host's side of a run.
pub trait Host {
    fn values(&self) -> &FrameValues;

    /// Takes the bins of a reduction that has been run, before any step that uses its value is.
    fn reduced(&mut self, reduction: usize, bins: &[Bin]);
}

pub struct Task<'a> {
    /// Which of the plan's steps to run.
    pub steps: &'a [bool],
    pub host: &'a mut dyn Host,
    pub pool: &'a Pool,
    /// Whether to time each step, where that costs anything.
    pub profile: bool,
}

pub struct Executed {
    /// For each texture of the plan, its pixels if it goes to a sink and was made.
    pub textures: Vec<Option<Arc<Pixels>>>,
    /// For each step.
    pub times: Vec<Duration>,
}
