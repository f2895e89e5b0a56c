//! Runs a plan's programs.

mod band;
mod compile;
mod gather;
mod interpret;
mod load;
mod pattern;
mod remap;
mod schedule;
mod share;
mod strip;
mod view;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::image::{Feed, Layout, Pixels};
use crate::memory::affordable_threads;
use crate::plan::Plan;
use crate::shader::FrameValues;
use crate::{Error, Result};
use band::Worker;
use compile::Function;
use schedule::{Pace, Stage};
pub use schedule::{need, takes_feed};
use share::Rows;
use view::MAX_PIXELS;

/// The most rows that a stage makes at a time.
const BAND_ROWS: usize = 8;
/// Less work than this is not worth waking a thread for.
const FEWEST_PIXELS: usize = 8192;

/// A plan compiled for the CPU.
#[derive(Debug)]
pub struct Engine {
    stages: Vec<Stage>,
    /// For each stage but the inputs.
    functions: Vec<Option<Function>>,
    step_names: Vec<String>,
}

/// What the threads share while they make one frame.
struct Job<'a> {
    engine: &'a Engine,
    /// The stages that are whole in memory and are still needed.
    whole: &'a [Option<Arc<Pixels>>],
    /// The source, if it is not among those.
    feed: Option<&'a Feed<'a>>,
    frame: FrameValues,
    /// For each step, summed over the threads.
    nanoseconds: &'a [AtomicU64],
}

impl Engine {
    /// The plan must have a step.
    pub fn new(plan: &Plan) -> Result<Self> {
        let stages = schedule::stages(plan);
        let functions = plan.inputs().iter().map(|_| None).chain(compile::functions(plan)?.into_iter().map(Some));
        if let Some(Stage { size, .. }) = stages.iter().find(|stage| stage.size.area() > MAX_PIXELS) {
            return Err(Error::new(format!("{size} is more than the CPU engine can address"))
                .hint("process the image in tiles"));
        }
        let step_names = plan.steps.iter().map(|step| step.name.clone()).collect();
        Ok(Self { stages, functions: functions.collect(), step_names })
    }

    /// Makes one frame, and says how long each step took. A feed that [`takes_feed`] allows stands for the inputs.
    pub fn run(
        &self,
        inputs: &[Arc<Pixels>],
        feed: Option<&Feed>,
        frame: FrameValues,
    ) -> Result<(Arc<Pixels>, Vec<Duration>)> {
        let mut whole: Vec<_> = (0..self.stages.len()).map(|stage| inputs.get(stage).cloned()).collect();
        let mut times = vec![Duration::ZERO; self.step_names.len()];
        for (root, function) in self.functions.iter().enumerate().filter(|&(stage, _)| self.stages[stage].root == stage)
        {
            let Some(function) = function else { continue };
            let (started, nanoseconds) = (Instant::now(), times.iter().map(|_| AtomicU64::new(0)).collect::<Vec<_>>());
            let job = Job { engine: self, whole: &whole, feed, frame, nanoseconds: &nanoseconds };
            whole[root] = Some(Arc::new(job.write_whole(root, function.layout)?));
            let later_reads = || self.stages.iter().filter(|later| later.root > root).flat_map(|later| &later.reads);
            let is_needed = |stage: usize| later_reads().any(|read| read.stage == stage);
            (0..root).filter(|&earlier| !is_needed(earlier)).for_each(|earlier| whole[earlier] = None);

            // Streamed stages run interleaved, so they split the elapsed time as they split the work.
            let spent: Vec<f64> = nanoseconds.into_iter().map(|spent| spent.into_inner() as f64).collect();
            let (elapsed, total) = (started.elapsed(), spent.iter().sum::<f64>().max(1.0));
            times.iter_mut().zip(spent).for_each(|(time, spent)| *time += elapsed.mul_f64(spent / total));
        }
        Ok((whole.pop().flatten().expect("the last stage is written whole"), times))
    }
}

impl Job<'_> {
    /// The stages whose rows are made for those of `root`, in order.
    fn streamed_into(&self, root: usize) -> impl Iterator<Item = (usize, &Stage)> {
        let stages = self.engine.stages[..root].iter().enumerate();
        stages.filter(move |&(index, stage)| stage.root == root && self.whole[index].is_none())
    }

    fn write_whole(&self, root: usize, layout: Layout) -> Result<Pixels> {
        let pace = Pace::new(&self.engine.stages[root], self.streamed_into(root).map(|(_, stage)| stage));
        let made_twice =
            pace.overlap_rows + self.feed.filter(|_| self.engine.stages[0].root == root).map_or(0, Feed::band_rows);
        let fewest_rows = made_twice.max(BAND_ROWS).max(FEWEST_PIXELS / layout.size.width);
        let rings: u64 = self.streamed_into(root).map(|(_, stage)| pace.ring_bytes(stage)).sum();
        let threads = affordable_threads(rings + self.feed.map_or(0, Feed::scratch_bytes))
            .min(layout.size.height.div_ceil(fewest_rows));
        let mut pixels = Pixels::allocate(layout)?;
        let rows = Rows::new(pixels.bytes_mut(), layout.row_bytes(), threads, pace.band_rows, fewest_rows);
        (0..threads).into_par_iter().with_max_len(1).try_for_each(|thread| {
            let mut worker = Worker::new(self, root, pace);
            std::iter::from_fn(|| rows.next(thread))
                .try_for_each(|(top, band)| worker.write_band(top, band))
                .inspect_err(|_| rows.abandon())
        })?;
        Ok(pixels)
    }
}
