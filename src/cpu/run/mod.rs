//! Runs a plan's programs.
//!
//! Every pixel function of every step is a *stage*. A stage whose readers need only nearby rows, and all lead to the
//! same stage, is *streamed*: each thread keeps just a ring of its rows, made as they are needed and read while they
//! are in cache. The other stages are written out whole.

mod band;
mod gather;
mod interpret;
mod load;
mod pattern;
mod share;
mod strip;
mod view;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::assemble::assemble;
use super::ir::ImageRef;
use super::lower;
use super::optimize::optimize;
use super::program::Program;
use crate::Result;
use crate::image::{Layout, Pixels, Sample};
use crate::plan::Plan;
use crate::shader::{FrameValues, Origin, Parsed, Shader, Table};
use band::Worker;
use share::Rows;

/// Rows made at a time.
const BAND_ROWS: usize = 8;
/// Threads that share a frame each make the rows around their own again. A stage is streamed only while that
/// overlap, on one side, stays below this share of the frame's height.
const MAX_OVERLAP: f64 = 1.0 / 24.0;
/// Less work than this is not worth waking a thread for.
const FEWEST_PIXELS: usize = 8192;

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
            let parsed = step.shader.parse()?;
            (0..step.shader.functions.len())
                .map(|function| compile(plan, &step.shader, &parsed, function))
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
        let layouts =
            plan.textures.iter().map(|texture| texture.size).chain(stages.iter().map(|stage| stage.layout.size));
        if let Some(size) = layouts.into_iter().find(|size| size.area() > view::MAX_PIXELS) {
            return Err(crate::Error::new(format!("{size} is more than the CPU engine can address"))
                .hint("process the image in tiles"));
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
            true => Layout { channels: texture.channels(), sample: texture.sample, ..layout },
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

fn compile(plan: &Plan, shader: &Shader, parsed: &Parsed, function: usize) -> Result<Program> {
    let mut code = lower::pixel_function(shader, parsed, function)?;
    let pixels = shader.functions[function].size.area();
    optimize(&mut code, |image| match *image {
        ImageRef::Origin(Origin::Texture(index)) => {
            Some(plan.textures[index].sample).filter(|sample| pixels >> (8 * sample.bytes()) > 0 && sample.bytes() <= 2)
        }
        _ => None,
    });
    Ok(assemble(code))
}

fn choose_streamed(stages: &mut [Stage]) {
    // How many rows of each stage one band of its root depends on.
    let mut spans = vec![BAND_ROWS; stages.len()];
    for index in (0..stages.len()).rev() {
        let height = stages[index].layout.size.height;
        let (mut roots, mut overlap, mut span) = (Vec::new(), 0.0, 0);
        for (reader, reader_span) in stages.iter().zip(&spans) {
            for (_, reach) in reader.reads().filter(|read| read.0 == index) {
                roots.push(reader.root);
                overlap = f64::max(overlap, reader.overlap + reach as f64 / height as f64);
                // Each end is rounded outwards, and differently for each reader.
                span = span.max((reader_span * height).div_ceil(reader.layout.size.height) + 2 * (reach + 1));
            }
        }
        if let Some(&root) =
            roots.first().filter(|first| overlap <= MAX_OVERLAP && roots.iter().all(|root| root == *first))
        {
            let stage = &mut stages[index];
            (stage.root, stage.ring_rows, stage.overlap, spans[index]) =
                (root, Some(span.next_power_of_two()), overlap, span);
        }
    }
}
