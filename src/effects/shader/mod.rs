//! A user's own WGSL: an ordinary fragment shader, or a function like those of the built-in effects.

mod file;
mod fragment;
mod function;
mod settings;
mod uniforms;

use super::prelude::*;
use crate::diagnostic::Diagnostic;
use crate::graph::{Destination, Format, Graph, InputSpec, Label};
use crate::image::{Encode, FileFormat};
use crate::pixels::Size;
use crate::plan::Plan;
use file::{Entry, ShaderFile};
use settings::{Settings, Spaces};

pub const EFFECT: Effect = Effect {
    name: "shader",
    summary: "Runs your own WGSL: a `@fragment` entry point as an engine would, or a per-pixel function that merges \
     like a built-in effect.",
    inputs: 1..=8,
    params: Settings::PARAMS,
    role: |params| Settings::of(params).space.role(),
    prepare,
};

fn prepare(params: &Params, reads: &[String]) -> Prepared {
    let inputs = reads.len();
    let settings = Settings::of(params);
    let file = ShaderFile::load(params, reads)?;
    let spaces = Spaces { input: settings.space, output: settings.output_space };
    let mut recipe = match file.entry(params)? {
        Entry::Fragment(index) => fragment::recipe(&file, index, params, inputs, spaces)?,
        Entry::Function(handle) => function::recipe(&file, handle, params, inputs, spaces)?,
    };
    recipe.cpu_refusal = try_on_cpu(&recipe, inputs).err().map(|error| Diagnostic::located(params.at("file"), error));
    Ok(recipe.made_from(settings.file.and_then(|file| file.path), xxhash_rust::xxh3::xxh3_128(file.text.as_bytes())))
}

/// Plans the pass alone, to learn whether the CPU engine can run it.
fn try_on_cpu(recipe: &Recipe, inputs: usize) -> crate::Result<()> {
    let mut graph =
        Graph::new(&[("input".into(), InputSpec::assumed(Size::new(1920, 1080), Format::Rgba16Float))], false);
    let input = graph.begin_branch(Destination::file(FileFormat::Exr, Encode::DEFAULT), 0, None);
    let label = Label { name: EFFECT.name.into(), effect: EFFECT.name };
    let result = graph.expand(label, |graph| recipe.expand(graph, &vec![input; inputs], None))?;
    graph.deliver(result, None)?;
    graph.end_branch();
    Plan::new(graph, true).steps.iter().try_for_each(|step| crate::cpu::check(&step.shader))
}
