//! A user's own WGSL: an ordinary fragment shader, or a function like those of the built-in effects.

mod file;
mod fragment;
mod function;
mod uniforms;

use super::prelude::*;
use super::space::Space;
use crate::diagnostic::Diagnostic;
use crate::graph::{Format, InputSpec, Label};
use crate::image::{Encode, FileFormat, Size};
use crate::plan::Plan;
use file::{Entry, ShaderFile};

pub const EFFECT: Effect = Effect {
    name: "shader",
    summary: "Runs your own WGSL: a `@fragment` entry point as an engine would, or a per-pixel function that merges \
     like a built-in effect.",
    inputs: 1..=8,
    params: &[
        Param::new("file", File, "The WGSL file.").required(),
        Param::new(
            "entry",
            Text,
            "The entry point or function. By default the file's only `@fragment`, else `effect`.",
        ),
        Param::new("uniforms", Table, "A value for each field of its uniforms that it uses, by name."),
        Param::new(
            "sampler",
            Choice(|| vec!["bilinear", "nearest"]),
            "How its samplers filter. They always clamp to the edge.",
        )
        .or("bilinear"),
        Space::any("space", "What it expects. Alpha is premultiplied.").or("linear"),
        Space::any("output_space", "What it gives. By default, the same."),
    ],
    role: Space::role_of,
    prepare,
};

/// The colour spaces on either side of a user's shader.
#[derive(Clone, Copy)]
struct Spaces {
    input: Space,
    output: Option<Space>,
}

impl Spaces {
    /// The inputs in the shader's space, all with the primaries of the first.
    fn convert(self, graph: &mut Graph, inputs: &[Tex]) -> Vec<Tex> {
        let first = self.input.convert(graph, inputs[0]);
        let follows_first = graph[first].color.space.is_some() && self.input != Space::Data;
        let convert = |&other: &Tex| {
            if follows_first { graph.matching(other, first) } else { self.input.convert(graph, other) }
        };
        [first].into_iter().chain(inputs[1..].iter().map(convert)).collect()
    }

    /// What is known of the shader's result, which is little.
    fn result(self, graph: &mut Graph, first: Tex) -> impl FnOnce(&mut crate::graph::Traits) + use<> {
        let relabel = Space::relabel(self.output, graph, first);
        move |traits| {
            relabel(traits);
            traits.opaque = false;
        }
    }
}

fn prepare(params: &Params, inputs: usize) -> Prepared {
    let file = ShaderFile::load(params)?;
    let spaces = Spaces { input: Space::of(params), output: Space::optional(params, "output_space") };
    let mut recipe = match file.entry(params)? {
        Entry::Fragment(index) => fragment::recipe(&file, index, params, inputs, spaces)?,
        Entry::Function(handle) => function::recipe(&file, handle, params, inputs, spaces)?,
    };
    recipe.cpu_refusal = try_on_cpu(&recipe, inputs).err().map(|error| Diagnostic::located(params.at("file"), error));
    Ok(recipe.made_from(params.optional_path("file"), xxhash_rust::xxh3::xxh3_128(file.text.as_bytes())))
}

/// Plans the pass alone, to learn whether the CPU engine can run it.
fn try_on_cpu(recipe: &Recipe, inputs: usize) -> crate::Result<()> {
    let mut graph = Graph::new(Encode::DEFAULT, FileFormat::Exr);
    let spec = InputSpec::assumed(Size::new(1920, 1080), Format::Rgba16Float);
    let inputs: Vec<Tex> = (0..inputs).map(|_| graph.input("input", &spec)).collect();
    let result = graph
        .expand(Label { name: EFFECT.name.into(), effect: EFFECT.name }, |graph| recipe.expand(graph, &inputs, None))?;
    let output = graph.deliver(result, None)?;
    Plan::new(graph, output, true).steps.iter().try_for_each(|step| crate::cpu::check(&step.shader))
}
