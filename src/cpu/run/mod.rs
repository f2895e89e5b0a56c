//! Runs a plan's programs.

mod band;
mod gather;
mod interpret;
mod load;
mod pattern;
mod share;
mod stage;
mod strip;
mod view;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::Result;
use crate::image::Pixels;
use crate::plan::Plan;
use crate::shader::FrameValues;
use band::Worker;
use share::Rows;
use stage::{Source, Stage};

/// Rows made at a time.
const BAND_ROWS: usize = 8;
/// Less work than this is not worth waking a thread for.
const FEWEST_PIXELS: usize = 8192;

/// A plan compiled for the CPU.
#[derive(Debug)]
pub struct Engine {
    stages: Vec<Stage>,
    step_names: Vec<String>,
}

/// What the threads share while they make one frame.
struct Job<'a> {
    engine: &'a Engine,
    inputs: &'a [Arc<Pixels>],
    /// The stages that have been written out whole and are still needed.
    whole: &'a [Option<Pixels>],
    frame: FrameValues,
    /// For each stage, summed over the threads.
    nanoseconds: &'a [AtomicU64],
}

impl Engine {
    /// The plan must have a step.
    pub fn new(plan: &Plan) -> Result<Self> {
        Ok(Self { stages: stage::stages(plan)?, step_names: plan.steps.iter().map(|step| step.name.clone()).collect() })
    }

    /// Makes one frame, and says how long each step took.
    pub fn run(&self, inputs: &[Arc<Pixels>], frame: FrameValues) -> Result<(Pixels, Vec<Duration>)> {
        let mut whole: Vec<Option<Pixels>> = self.stages.iter().map(|_| None).collect();
        let nanoseconds: Vec<AtomicU64> = self.stages.iter().map(|_| AtomicU64::new(0)).collect();
        let mut times = vec![Duration::ZERO; self.step_names.len()];
        for root in (0..self.stages.len()).filter(|&stage| self.stages[stage].root == stage) {
            let started = Instant::now();
            let pixels =
                Job { engine: self, inputs, whole: &whole, frame, nanoseconds: &nanoseconds }.write_whole(root)?;
            whole[root] = Some(pixels);
            let is_needed = |index: usize| {
                self.stages.iter().any(|later| later.root > root && later.reads().any(|read| read.0 == index))
            };
            (0..root).filter(|&earlier| !is_needed(earlier)).for_each(|earlier| whole[earlier] = None);

            // Streamed stages run interleaved, so they split the elapsed time as they split the work.
            let elapsed = started.elapsed();
            let group = || {
                self.stages
                    .iter()
                    .zip(&nanoseconds)
                    .filter(|(stage, _)| stage.root == root)
                    .map(|(stage, spent)| (stage.step, spent.load(Ordering::Relaxed) as f64))
            };
            let total: f64 = group().map(|(_, spent)| spent).sum();
            group().for_each(|(step, spent)| times[step] += elapsed.mul_f64(spent / total.max(1.0)));
        }
        Ok((whole.pop().flatten().expect("the last stage is written whole"), times))
    }
}

impl Job<'_> {
    fn write_whole(&self, root: usize) -> Result<Pixels> {
        let stages = &self.engine.stages;
        let layout = stages[root].layout;
        let overlap = stages.iter().filter(|stage| stage.root == root).map(|stage| stage.overlap).fold(0.0, f64::max);
        let fewest_rows =
            ((overlap * layout.size.height as f64) as usize).max(BAND_ROWS).max(FEWEST_PIXELS / layout.size.width);
        let threads = rayon::current_num_threads().min(layout.size.height.div_ceil(fewest_rows));
        let mut pixels = Pixels::allocate(layout)?;
        let rows = Rows::new(pixels.bytes_mut(), layout.row_bytes(), threads, fewest_rows);
        (0..threads).into_par_iter().with_max_len(1).try_for_each(|thread| {
            let mut worker = Worker::new(self, root);
            std::iter::from_fn(|| rows.next(thread))
                .try_for_each(|(top, band)| worker.write_band(top, band))
                .inspect_err(|_| rows.abandon())
        })?;
        Ok(pixels)
    }
}
