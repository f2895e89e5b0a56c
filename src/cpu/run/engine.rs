//! A plan compiled for the CPU, and the order in which its stages are made.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::band::Worker;
use super::compile::{self, Function};
use super::job::Job;
use super::schedule::{self, BAND_ROWS, Cadence, Stage};
use super::share::{Rows, Stretch};
use super::view::MAX_PIXELS;
use crate::graph::Bin;
use crate::image::Streamed;
use crate::memory::affordable_threads;
use crate::pixels::{Layout, Pixels, Pool};
use crate::plan::{Executed, Plan, Task};
use crate::{Error, ErrorKind, Result};

/// Less work than this is not worth waking a thread for.
const FEWEST_PIXELS: usize = 8192;

#[derive(Debug)]
pub struct Engine {
    stages: Vec<Stage>,
    /// For each stage but the inputs.
    functions: Vec<Option<Function>>,
}

impl Engine {
    pub fn new(plan: &Plan) -> Result<Self> {
        let stages = schedule::stages(plan);
        let functions = plan.inputs().iter().map(|_| None).chain(compile::functions(plan)?.into_iter().map(Some));
        if let Some(Stage { size, .. }) = stages.iter().find(|stage| stage.size.area() > MAX_PIXELS) {
            return Err(Error::of_kind(
                ErrorKind::OverLimit,
                format!("{size} is more than the CPU engine can address"),
            )
            .hint("process the image in tiles"));
        }
        Ok(Self { stages, functions: functions.collect() })
    }

    /// Roughly how many additions a frame takes.
    pub fn additions(&self) -> f64 {
        self.functions.iter().flatten().map(|function| function.additions).sum()
    }

    /// Makes one frame. Each input is whole, or else in one of the `streams` that [`schedule::can_stream`] allows.
    pub fn run(
        &self,
        plan: &Plan,
        inputs: &[Option<Arc<Pixels>>],
        streams: &[Streamed],
        task: Task,
    ) -> Result<Executed> {
        let mut whole: Vec<_> = (0..self.stages.len()).map(|stage| inputs.get(stage).cloned().flatten()).collect();
        let mut times = vec![Duration::ZERO; plan.steps.len()];
        let is_wanted = |stage: usize| self.functions[stage].as_ref().is_some_and(|function| task.steps[function.step]);
        for root in (0..self.stages.len()).filter(|&stage| self.stages[stage].root == stage && is_wanted(stage)) {
            let started = Instant::now();
            let streams = streams.iter().filter(|stream| self.stages[stream.inputs[0]].root == root).collect();
            let job = self.job(plan, root, &whole, streams, task.host.values().words(), task.pool);
            let (pixels, bins) = write_whole(&job)?;

            // Streamed stages run interleaved, so they split the elapsed time as they split the work.
            let Job { written, streamed, nanoseconds, .. } = job;
            let spent: Vec<f64> = nanoseconds.into_iter().map(|spent| spent.into_inner() as f64).collect();
            let (elapsed, total) = (started.elapsed(), spent.iter().sum::<f64>().max(1.0));
            times.iter_mut().zip(spent).for_each(|(time, spent)| *time += elapsed.mul_f64(spent / total));

            let functions = written.iter().chain(&streamed).filter_map(|&stage| self.functions[stage].as_ref());
            functions
                .flat_map(|function| &function.tallies)
                .for_each(|&reduction| task.host.reduced(reduction, &bins[reduction]));
            written.into_iter().zip(pixels).for_each(|(stage, pixels)| whole[stage] = pixels.map(Arc::new));
            let later_reads = || self.stages.iter().filter(|later| later.root > root).flat_map(|later| &later.reads);
            let is_needed =
                |stage: usize| self.stages[stage].is_delivered || later_reads().any(|read| read.stage == stage);
            (0..root).filter(|&earlier| !is_needed(earlier)).for_each(|earlier| whole[earlier] = None);
        }
        let textures = self.stages.iter().zip(whole).filter(|(stage, _)| stage.texture.is_some());
        Ok(Executed {
            textures: textures.map(|(stage, pixels)| pixels.filter(|_| stage.is_delivered)).collect(),
            times,
        })
    }

    fn job<'a>(
        &'a self,
        plan: &'a Plan,
        root: usize,
        whole: &'a [Option<Arc<Pixels>>],
        streams: Vec<&'a Streamed<'a>>,
        frame: &'a [u32],
        pool: &'a Pool,
    ) -> Job<'a> {
        let Self { stages, functions } = self;
        let own = (0..=root).filter(|&stage| stages[stage].root == root && whole[stage].is_none());
        let (streamed, written): (Vec<_>, Vec<_>) = own.partition(|&stage| stages[stage].is_streamed);
        let rows_to_count = |(stage, function): (&Stage, &Option<Function>)| {
            let counts = stage.root == root && function.as_ref().is_some_and(|function| !function.tallies.is_empty());
            (0..if counts { stage.size.height } else { 0 }).map(|_| AtomicBool::new(false)).collect()
        };
        Job {
            cadence: Cadence::new(&stages[root], streamed.iter().map(|&stage| &stages[stage])),
            nanoseconds: plan.steps.iter().map(|_| AtomicU64::new(0)).collect(),
            counted: stages.iter().zip(functions).map(rows_to_count).collect(),
            plan,
            stages,
            functions,
            whole,
            streams,
            written,
            streamed,
            frame,
            pool,
        }
    }
}

/// The pixels of each stage that a job writes, unless it has none, and the bins of every reduction.
type Written = (Vec<Option<Pixels>>, Vec<Vec<Bin>>);

fn write_whole(job: &Job) -> Result<Written> {
    let (size, cadence) = (job.stages[job.written[0]].size, job.cadence);
    let band_rows = job.streams.iter().map(|stream| stream.feed.band_rows()).max().unwrap_or(0);
    let fewest_rows = (cadence.overlap_rows + band_rows).max(BAND_ROWS).max(FEWEST_PIXELS / size.width);
    let rings = job.streamed.iter().map(|&stage| cadence.ring_bytes(&job.stages[stage]));
    let scratch = rings.chain(job.streams.iter().map(|stream| stream.feed.scratch_bytes())).sum();
    let is_network = job.stages[job.written[0]].network_bytes.is_some();
    let threads = if is_network { 1 } else { affordable_threads(scratch).min(size.height.div_ceil(fewest_rows)) };

    let layouts =
        job.written.iter().map(|&stage| Some(job.function(stage).layout).filter(|layout| layout.channels > 0));
    let allocate = |layout: Option<Layout>| layout.map(|layout| Pixels::allocate(job.pool, layout)).transpose();
    let mut pixels = layouts.map(allocate).collect::<Result<Vec<_>>>()?;
    let bytes = pixels.iter_mut().map(|pixels| pixels.as_mut().map_or(&mut [][..], Pixels::bytes_mut)).collect();
    let rows = Rows::new(Stretch { rows: 0..size.height, bytes }, threads, cadence.band_rows, fewest_rows);
    let work = |thread| {
        let mut worker = Worker::new(job);
        let written = std::iter::from_fn(|| rows.next(thread)).try_for_each(|band| worker.write_band(band));
        written.inspect_err(|_| rows.abandon()).map(|()| worker.bins)
    };
    let add = |mut sum: Vec<Vec<Bin>>, other: Vec<Vec<Bin>>| {
        sum.iter_mut().flatten().zip(other.into_iter().flatten()).for_each(|(sum, other)| sum.add(other));
        Ok(sum)
    };
    let bins =
        (0..threads).into_par_iter().with_max_len(1).map(work).try_reduce_with(add).expect("there is a thread")?;
    drop(rows);
    Ok((pixels, bins))
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;
    use crate::graph::{Bin, Destination, Format, Graph, InputSpec};
    use crate::image::{Encode, FileFormat};
    use crate::pixels::{Pool, Size};
    use crate::plan::{FrameValues, Host};
    use crate::shader::Kernel;

    impl Host for FrameValues {
        fn values(&self) -> &FrameValues {
            self
        }

        fn reduced(&mut self, _: usize, _: &[Bin]) {}
    }

    /// Runs a kernel that reads three rows down, and declares this reach.
    fn run_declaring(reach: usize) {
        let mut graph =
            Graph::new(&[("scene".into(), InputSpec::assumed(Size::new(9, 40), Format::Rgba32Float))], false);
        let input = graph.begin_branch(Destination::file(FileFormat::Exr, Encode::DEFAULT), 0, None);
        let kernel = Kernel::new("fn effect(pixel: vec2i) -> vec4f { return fetch(pixel + vec2i(0, 3)); }");
        let shifted = graph.filter(kernel, input, reach).add();
        graph.present(shifted, Format::Rgba32Float);
        graph.end_branch();
        let (plan, pool) = (Plan::new(graph, true), Pool::default());
        let pixels = Pixels::allocate(&pool, plan.textures[0].layout).unwrap();
        let task = Task { steps: &[true], host: &mut FrameValues::new(&plan, 0, 1.0), pool: &pool, profile: false };
        Engine::new(&plan).unwrap().run(&plan, &[Some(pixels.into())], &[], task).unwrap();
    }

    #[test]
    fn a_read_outside_the_declared_footprint_is_caught() {
        run_declaring(3);
        let panic = std::panic::catch_unwind(|| run_declaring(1)).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains("outside its declared footprint"));
    }
}
