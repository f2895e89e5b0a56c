//! Runs a plan's programs.
//!
//! Every pixel function of every step is a *stage*. A stage that only one other stage reads, and only from nearby
//! rows, is *streamed*: each thread keeps just a ring of its rows, made as the reader needs them, while they are in
//! cache. The other stages are written out whole.

mod band;
mod strip;
mod texels;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::ir::ImageRef;
use super::program::Program;
use crate::Result;
use crate::image::{Layout, Pixels, Sample};
use crate::plan::Plan;
use crate::shader::{FrameValues, Origin, Table};
use band::Worker;

/// Rows made at a time.
const BAND_ROWS: usize = 8;
/// Threads that share a frame each make the rows around their own again. A stage is streamed only while that
/// overlap, on one side, stays below this share of the frame's height.
const MAX_OVERLAP: f64 = 1.0 / 24.0;
/// A thread's stretch of rows is at least this many times its overlap.
const ROWS_PER_OVERLAP: f64 = 8.0;

/// Pixels that a stage reads.
#[derive(Clone, Debug)]
enum Source {
    Input(usize),
    /// An earlier stage, and how many of its rows away from the place under the reader's own.
    Stage {
        index: usize,
        reach: usize,
    },
    Table(Arc<Table>),
}

#[derive(Debug)]
struct Stage {
    program: Program,
    layout: Layout,
    /// What each of the program's images is.
    sources: Vec<Source>,
    step: usize,
    /// The stage, written out whole, whose rows this one is made for. Its own index if it is not streamed.
    root: usize,
    /// How many rows its ring holds, a power of two, if it is streamed.
    ring_rows: Option<usize>,
    /// The share of the frame's height by which it reaches past its root's rows.
    overlap: f64,
}

impl Stage {
    fn reads(&self) -> impl Iterator<Item = (usize, usize)> {
        self.sources
            .iter()
            .filter_map(|source| if let Source::Stage { index, reach } = *source { Some((index, reach)) } else { None })
    }
}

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
        let compile_step = |step: &crate::plan::Step| {
            let parsed = step.shader.parse("")?;
            (0..step.shader.functions.len())
                .map(|function| super::compile(&step.shader, &parsed, function))
                .collect::<Result<Vec<_>>>()
        };
        let programs = plan
            .steps
            .par_iter()
            .map(|step| compile_step(step).map_err(|error| error.context(format_args!("pass `{}`", step.name))));
        let mut stages = Vec::new();
        let mut stage_of_step = Vec::new();
        for (step, programs) in programs.collect::<Vec<_>>().into_iter().enumerate() {
            let first = stages.len();
            for (function, program) in programs?.into_iter().enumerate() {
                stages.push(Self::stage(plan, step, function, program, first, &stage_of_step));
            }
            stage_of_step.push(stages.len() - 1);
        }
        choose_streamed(&mut stages);
        Ok(Self { stages, step_names: plan.steps.iter().map(|step| step.name.clone()).collect() })
    }

    /// `first` is the stage of the step's first function.
    fn stage(
        plan: &Plan,
        step: usize,
        function: usize,
        program: Program,
        first: usize,
        stage_of_step: &[usize],
    ) -> Stage {
        let functions = &plan.steps[step].shader.functions;
        let (own, texture) = (&functions[function], &plan.textures[plan.steps[step].writes]);
        let layout = Layout { size: own.size, channels: program.outputs.len(), sample: Sample::F32 };
        let layout = match function + 1 == functions.len() {
            false => layout,
            true if step + 1 == plan.steps.len() => plan.output,
            true => Layout { channels: texture.channels(), sample: texture.format.sample(), ..layout },
        };
        let source = |image: &ImageRef| {
            let origin = match image {
                ImageRef::Table(table) => return Source::Table(table.clone()),
                ImageRef::Origin(origin) => *origin,
            };
            // A texture that only another function of the step reads is declared, but has no reach here.
            let Some(reach) = own.reads.iter().filter(|read| read.0 == origin).map(|read| read.1).max() else {
                return Source::Input(0);
            };
            match origin {
                Origin::Function(earlier) => Source::Stage { index: first + earlier, reach },
                Origin::Texture(texture) => match texture.checked_sub(plan.inputs().len()) {
                    Some(writer) => Source::Stage { index: stage_of_step[writer], reach },
                    None => Source::Input(texture),
                },
            }
        };
        Stage {
            sources: program.images.iter().map(source).collect(),
            program,
            layout,
            step,
            root: first + function,
            ring_rows: None,
            overlap: 0.0,
        }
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
        let fewest_bands = (ROWS_PER_OVERLAP * overlap * layout.size.height as f64) as usize / BAND_ROWS;
        let mut pixels = Pixels::allocate(layout)?;
        let bands = pixels
            .bytes_mut()
            .par_chunks_mut(BAND_ROWS * layout.row_bytes())
            .enumerate()
            .with_min_len(fewest_bands.max(2));
        bands.try_for_each_init(
            || Worker::new(self),
            |worker, (band, rows)| worker.write_band(root, band * BAND_ROWS, rows),
        )?;
        Ok(pixels)
    }
}

fn choose_streamed(stages: &mut [Stage]) {
    for index in (0..stages.len()).rev() {
        let mut readers = stages
            .iter()
            .flat_map(|reader| reader.reads().filter(|read| read.0 == index).map(move |(_, reach)| (reader, reach)));
        let (Some((reader, reach)), None) = (readers.next(), readers.next()) else { continue };
        let height = stages[index].layout.size.height;
        let overlap = reader.overlap + reach as f64 / height as f64;
        if overlap <= MAX_OVERLAP {
            let under_a_band = (BAND_ROWS * height).div_ceil(reader.layout.size.height) + 1;
            let (root, ring_rows) = (reader.root, (under_a_band + 2 * reach).next_power_of_two());
            drop(readers);
            let stage = &mut stages[index];
            (stage.root, stage.ring_rows, stage.overlap) = (root, Some(ring_rows), overlap);
        }
    }
}
