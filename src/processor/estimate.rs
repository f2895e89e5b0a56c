//! Which device will finish a shot sooner. Nothing is timed, so like machines choose alike.
//!
//! Decoding and encoding cost the same on either, and are left out. The rates are round estimates, and have not
//! been fitted to runs on a GPU.

use crate::plan::{Ledger, Plan};
use crate::text;

/// What one core takes for the engine's unit of cost, an addition on one pixel, in seconds.
const ADDITION: f64 = 0.05e-9;
/// The seconds that a driver takes to start, and that one core takes to have it compile a step.
const DRIVER_START: f64 = 0.25;
const STEP_COMPILING: f64 = 0.01;
/// The seconds for each byte that goes to a GPU or comes back: of one core to stage it, and of the bus.
const STAGING: f64 = 0.15e-9;
const BUS: f64 = 0.04e-9;
/// How many cores a modest GPU shades as fast as.
const GPU_CORES: f64 = 200.0;

/// In seconds.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    frames: usize,
    cpu: f64,
    gpu: f64,
}

impl Estimate {
    /// `additions` is what the CPU engine would spend on one frame.
    pub fn new(plan: &Plan, additions: f64, frames: usize, cores: usize) -> Self {
        let (shading, bytes) = (additions * ADDITION, Ledger::of(plan).transfer_bytes as f64);
        let start = DRIVER_START + STEP_COMPILING * plan.steps.len().div_ceil(cores) as f64;
        let each = bytes * f64::max(STAGING / cores as f64, BUS) + shading / GPU_CORES;
        Self { frames, cpu: frames as f64 * shading / cores as f64, gpu: start + frames as f64 * each }
    }

    pub fn favours_gpu(self) -> bool {
        self.gpu < self.cpu
    }

    pub fn reason(self) -> String {
        let (frames, [cpu, gpu]) =
            (text::count(self.frames, "frame"), [self.cpu, self.gpu].map(|seconds| seconds * 1e3));
        format!("for {frames}, the engine is estimated at {cpu:.0} ms, and a GPU with its start at {gpu:.0}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chain::{Binding, Chain, View, Wiring};
    use crate::cpu::Engine;
    use crate::graph::{Format, InputSpec};
    use crate::image::FileFormat;
    use crate::pixels::Size;

    fn favours_gpu(preset: &str, height: usize, frames: usize, cores: usize) -> bool {
        let chain = Chain::load(preset, &[]).unwrap();
        let wiring = Wiring {
            inputs: vec![("scene".into(), InputSpec::assumed(Size::new(height * 16 / 9, height), Format::Rgba16Float))],
            bindings: vec![Binding { layer: None, views: vec![View { source: 0, named: Vec::new() }] }],
            sinks: vec![chain.sink(None, Some(FileFormat::Png)).unwrap()],
        };
        let plan = chain.plan(&wiring, true, u64::MAX).unwrap();
        Estimate::new(&plan, Engine::new(&plan).unwrap().additions(), frames, cores).favours_gpu()
    }

    #[test]
    fn one_cheap_frame_waits_for_no_driver_and_a_long_shot_or_a_heavy_chain_goes_to_the_gpu() {
        assert!(!favours_gpu("aces_fxaa", 1080, 1, 2) && !favours_gpu("cinematic", 1080, 20, 16));
        assert!(favours_gpu("cinematic", 1080, 500, 16) && favours_gpu("denoise", 4320, 1, 2));
    }
}
