//! Compiles the pixel functions of a plan.

use super::remap::Remap;
use crate::Result;
use crate::cpu::assemble::assemble;
use crate::cpu::ir::ImageRef;
use crate::cpu::lower;
use crate::cpu::network::CompiledNetwork;
use crate::cpu::optimize::optimize;
use crate::cpu::program::Program;
use crate::pixels::{Layout, Sample};
use crate::plan::{FeatureMap, Plan};
use crate::shader::{Origin, Shader};
use crate::threads::map_on_own_threads;

/// A convolution keeps its sums in registers, and so does this many in the time that a program takes for an addition.
const MULTIPLY_ADDS_PER_ADDITION: f64 = 6.0;

/// What makes the pixels of a stage that is no input.
#[derive(Debug)]
pub struct Function {
    pub routine: Routine,
    pub layout: Layout,
    /// The reductions that it feeds.
    pub tallies: Vec<usize>,
    pub step: usize,
    /// Roughly how many additions all its pixels take.
    pub additions: f64,
}

#[derive(Debug)]
pub enum Routine {
    /// With a quicker way to the same result, if there is one.
    Program(Program, Option<Remap>),
    Network(CompiledNetwork),
}

/// In the order of their stages.
pub fn functions(plan: &Plan) -> Result<Vec<Function>> {
    let in_pass = |step: usize| {
        of_step(plan, step).map_err(|error| error.context(format_args!("pass `{}`", plan.steps[step].name)))
    };
    Ok(map_on_own_threads(plan.steps.len(), in_pass)?.into_iter().flatten().collect())
}

/// Says by name what, if anything, in a shader the engine cannot run.
pub fn check(shader: &Shader) -> Result<()> {
    let parsed = lower::parse(shader)?;
    (0..shader.functions.len()).try_for_each(|function| lower::pixel_function(shader, &parsed, function).map(drop))
}

fn of_step(plan: &Plan, step: usize) -> Result<Vec<Function>> {
    let texture = plan.steps[step].writes.map(|texture| &plan.textures[texture]);
    if let Some((network, texture)) = plan.steps[step].network().zip(texture) {
        let additions =
            network.maps.iter().map(FeatureMap::multiply_adds).sum::<u64>() as f64 / MULTIPLY_ADDS_PER_ADDITION;
        let routine = Routine::Network(CompiledNetwork::new(network)?);
        return Ok(vec![Function { routine, layout: texture.layout, tallies: Vec::new(), step, additions }]);
    }
    let shader = plan.steps[step].shader().expect("the plan is one to run");
    let parsed = lower::parse(shader)?;
    let compile = |function: usize| {
        let (size, mut code) = (shader.functions[function].size, lower::pixel_function(shader, &parsed, function)?);
        let is_main = function + 1 == shader.functions.len();
        let floats = Layout { size, channels: shader.functions[function].channels, sample: Sample::F32 };
        let layout = texture.filter(|_| is_main).map_or(floats, |texture| texture.layout);
        // A texture may have room for fewer channels than the function gives.
        code.outputs.drain(layout.channels..floats.channels);
        // A table pays once there are as many pixels as it has entries.
        let pays = |sample: &Sample| sample.bytes() <= 2 && size.area() >> (8 * sample.bytes()) > 0;
        optimize(&mut code, |image| match *image {
            ImageRef::Origin(Origin::Texture(index)) => Some(plan.textures[index].layout.sample).filter(pays),
            _ => None,
        });
        let tallies = if is_main { shader.tallies.clone() } else { Vec::new() };
        let remap = tallies.is_empty().then(|| Remap::of(&code, layout.channels, layout.sample)).flatten();
        let program = assemble(code);
        let additions = program.cost * size.area() as f64;
        Ok(Function { routine: Routine::Program(program, remap), layout, tallies, step, additions })
    };
    (0..shader.functions.len()).map(compile).collect()
}
