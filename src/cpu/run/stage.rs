//! Compiles a plan into stages, and chooses which to stream.
//!
//! Every pixel function of every step is a *stage*. A stage whose readers need only nearby rows, and all lead to the
//! same stage, is *streamed*: each thread keeps just a ring of its rows, made as they are needed and read while they
//! are in cache. The other stages are written out whole.

use std::sync::Arc;

use rayon::prelude::*;

use super::BAND_ROWS;
use super::view::MAX_PIXELS;
use crate::cpu::assemble::assemble;
use crate::cpu::ir::ImageRef;
use crate::cpu::lower;
use crate::cpu::optimize::optimize;
use crate::cpu::program::Program;
use crate::image::{Layout, Sample};
use crate::plan::{Plan, Step};
use crate::shader::{Origin, Table};
use crate::{Error, Result};

/// Threads that share a frame each make the rows around their own again. A stage is streamed only while that
/// overlap, on one side, stays below this share of the frame's height.
const MAX_OVERLAP: f64 = 1.0 / 24.0;

/// Pixels that a stage reads.
#[derive(Clone, Debug)]
pub enum Source {
    Input(usize),
    /// An earlier stage, and how many of its rows away from the place under the reader's own.
    Stage {
        index: usize,
        reach: usize,
    },
    Table(Arc<Table>),
}

#[derive(Debug)]
pub struct Stage {
    pub program: Program,
    pub layout: Layout,
    /// What each of the program's images is.
    pub sources: Vec<Source>,
    pub step: usize,
    /// The stage, written out whole, whose rows this one is made for. Its own index if it is not streamed.
    pub root: usize,
    /// How many rows its ring holds, a power of two, if it is streamed.
    pub ring_rows: Option<usize>,
    /// The share of the frame's height by which it reaches past its root's rows.
    pub overlap: f64,
}

impl Stage {
    pub fn reads(&self) -> impl Iterator<Item = (usize, usize)> {
        self.sources
            .iter()
            .filter_map(|source| if let Source::Stage { index, reach } = *source { Some((index, reach)) } else { None })
    }
}

pub fn stages(plan: &Plan) -> Result<Vec<Stage>> {
    let in_pass =
        |step: &Step| compile(plan, step).map_err(|error| error.context(format_args!("pass `{}`", step.name)));
    let (mut stages, mut stage_of_step) = (Vec::new(), Vec::new());
    for (step, programs) in plan.steps.par_iter().map(in_pass).collect::<Vec<_>>().into_iter().enumerate() {
        let first = stages.len();
        for (function, program) in programs?.into_iter().enumerate() {
            stages.push(stage(plan, step, function, program, first, &stage_of_step));
        }
        stage_of_step.push(stages.len() - 1);
    }
    let mut sizes =
        plan.textures.iter().map(|texture| texture.size).chain(stages.iter().map(|stage| stage.layout.size));
    if let Some(size) = sizes.find(|size| size.area() > MAX_PIXELS) {
        return Err(
            Error::new(format!("{size} is more than the CPU engine can address")).hint("process the image in tiles")
        );
    }
    choose_streamed(&mut stages);
    Ok(stages)
}

/// A program for each of the step's functions.
fn compile(plan: &Plan, step: &Step) -> Result<Vec<Program>> {
    let (shader, parsed) = (&step.shader, step.shader.parse()?);
    let compile_function = |function: usize| {
        let mut code = lower::pixel_function(shader, &parsed, function)?;
        // A table pays once there are as many pixels as it has entries.
        let pays =
            |sample: &Sample| sample.bytes() <= 2 && shader.functions[function].size.area() >> (8 * sample.bytes()) > 0;
        optimize(&mut code, |image| match *image {
            ImageRef::Origin(Origin::Texture(index)) => Some(plan.textures[index].sample).filter(pays),
            _ => None,
        });
        Ok(assemble(code))
    };
    (0..shader.functions.len()).map(compile_function).collect()
}

/// `first` is the stage of the step's first function.
fn stage(plan: &Plan, step: usize, function: usize, program: Program, first: usize, stage_of_step: &[usize]) -> Stage {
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
