//! Compiles the pixel functions of a plan.

use rayon::prelude::*;

use super::remap::Remap;
use crate::Result;
use crate::cpu::assemble::assemble;
use crate::cpu::ir::ImageRef;
use crate::cpu::lower;
use crate::cpu::optimize::optimize;
use crate::cpu::program::Program;
use crate::image::{Layout, Sample};
use crate::plan::Plan;
use crate::shader::Origin;

/// What makes the pixels of a stage that is no input.
#[derive(Debug)]
pub struct Function {
    pub program: Program,
    /// A quicker way to the same result.
    pub remap: Option<Remap>,
    pub layout: Layout,
    pub step: usize,
}

/// In the order of their stages.
pub fn functions(plan: &Plan) -> Result<Vec<Function>> {
    let in_pass = |step: usize| {
        of_step(plan, step).map_err(|error| error.context(format_args!("pass `{}`", plan.steps[step].name)))
    };
    // Collecting twice makes the error that is reported the first one.
    let steps: Vec<_> = (0..plan.steps.len()).into_par_iter().map(in_pass).collect();
    Ok(steps.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn of_step(plan: &Plan, step: usize) -> Result<Vec<Function>> {
    let (shader, texture) = (&plan.steps[step].shader, &plan.textures[plan.steps[step].writes]);
    let parsed = shader.parse()?;
    let compile = |function: usize| {
        let (size, mut code) = (shader.functions[function].size, lower::pixel_function(shader, &parsed, function)?);
        // A table pays once there are as many pixels as it has entries.
        let pays = |sample: &Sample| sample.bytes() <= 2 && size.area() >> (8 * sample.bytes()) > 0;
        optimize(&mut code, |image| match *image {
            ImageRef::Origin(Origin::Texture(index)) => Some(plan.textures[index].sample).filter(pays),
            _ => None,
        });
        let layout = match function + 1 == shader.functions.len() {
            false => Layout { size, channels: code.outputs.len(), sample: Sample::F32 },
            true if step + 1 == plan.steps.len() => plan.output,
            true => Layout { size, channels: texture.channels(), sample: texture.sample },
        };
        Ok(Function { remap: Remap::of(&code, layout.channels, layout.sample), program: assemble(code), layout, step })
    };
    (0..shader.functions.len()).map(compile).collect()
}
