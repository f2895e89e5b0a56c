//! A user's own WGSL or WESL: an engine's fragment shader, or a function like those of the built-in effects.

mod adapt;
mod blocks;
mod file;
mod fragment;
mod function;
mod link;
mod settings;
mod source;
mod spaces;
mod terms;
mod text;
mod textures;
mod uniforms;

use super::effect::Problems;
use super::prelude::*;
use crate::ErrorKind;
use crate::diagnostic::Diagnostic;
use crate::graph::{Destination, Format, Graph, InputSpec, Label};
use crate::image::{Encode, FileFormat};
use crate::pixels::Size;
use crate::plan::Plan;
use crate::shader::{FETCH, code};
use file::{Entry, ShaderFile};
use settings::{Blend, Request, Settings};
pub use text::is_shader_name;

pub const EFFECT: Effect = Effect {
    name: "shader",
    summary: "Runs your own WGSL or WESL: a `@fragment` entry point as an engine would, or a per-pixel function that \
     merges like a built-in effect.",
    inputs: 1..=8,
    params: Settings::PARAMS,
    role: |params| Settings::of(params).space_of("", 0).role(),
    prepare,
};

fn prepare(params: &Params, reads: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let bound = reads.len() - usize::from(settings.blend == Blend::Add);
    let request = Request { params, settings, reads: &reads[..bound], is_alone: false };
    let file = ShaderFile::load(&request, read(&request)?)?;
    recipe(&file, file.entry(&request)?, &request)
}

/// All that is wrong with each entry point of a file that no chain gives values to, and what only a GPU could run.
pub fn check_alone(params: &Params) -> Result<(Vec<Diagnostic>, Vec<Diagnostic>), Diagnostic> {
    let request = |reads| Request { params, settings: Settings::of(params), reads, is_alone: true };
    let source = read(&request(&[]))?;
    let fetched = code(&source.text).into_iter().filter_map(|word| word.strip_prefix(FETCH)?.strip_prefix('_'));
    let mut fetched: Vec<String> = fetched.map(|name| name.trim_end_matches("_size").into()).collect();
    fetched.sort();
    fetched.dedup();
    let mut file = ShaderFile::load(&request(&fetched), source)?;
    file.fetches.iter_mut().for_each(|(_, input)| *input = 0);
    let entries = match file.fragments() {
        fragments if fragments.len() > 1 && request(&[]).settings.entry.is_none() => {
            fragments.into_iter().map(|(_, entry)| entry).collect()
        }
        _ => vec![file.entry(&request(&[]))?],
    };
    let (mut problems, mut cpu_refusals) = (Vec::new(), Vec::new());
    for entry in entries {
        let inputs = match entry {
            Entry::Fragment(index) => textures::count(&file, index),
            Entry::Function(handle) => function::colors_taken(&file, handle),
        };
        let reads = vec![String::new(); inputs.max(1)];
        match recipe(&file, entry, &Request { reads: &reads, ..request(&[]) }) {
            Ok(recipe) => cpu_refusals.extend(recipe.cpu_refusal),
            Err(found) => problems.extend(found.0),
        }
    }
    Ok((problems, cpu_refusals))
}

fn read(request: &Request) -> Result<source::Source, Diagnostic> {
    file::read(request, "file", request.settings.file.as_ref().expect("it is required"))
}

fn recipe(file: &ShaderFile, entry: Entry, request: &Request) -> Prepared {
    let mut problems = Vec::new();
    let mut recipe = match entry {
        Entry::Fragment(index) => fragment::recipe(file, index, request, &mut problems),
        Entry::Function(handle) => function::recipe(file, handle, request, &mut problems),
    };
    if problems.iter().any(Diagnostic::is_error) {
        return Err(Problems(problems));
    }
    let mut inputs = request.reads.len();
    if request.settings.blend == Blend::Add {
        (recipe, inputs) = (Recipe { unmasked_read: inputs, ..added_onto_last(recipe) }, inputs + 1);
    }
    match try_on_cpu(&recipe, inputs) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            recipe.cpu_refusal = Some(request.params.error("file", error))
        }
        tried => tried.map_err(|error| request.params.error("file", error))?,
    }
    let digest = xxhash_rust::xxh3::xxh3_128(format!("{:x} {}", recipe.digest, file.source.text).as_bytes());
    Ok(Recipe { warnings: problems, ..recipe }.made_from(file.source.files.clone(), digest))
}

/// Draws at the size of the last input, and adds the colour to that, whose alpha stays.
fn added_onto_last(recipe: Recipe) -> Recipe {
    recipe.around(|expand, graph, inputs, size| {
        let (&target, others) = inputs.split_last().expect("a pass reads a texture");
        let target = size.map_or(target, |size| graph.resampled(target, size));
        let drawn = expand(
            graph,
            if others.is_empty() { std::slice::from_ref(&target) } else { others },
            Some(graph[target].size),
        )?;
        let target = graph.matching(target, drawn);
        if !graph[target].opaque {
            graph.note_glow();
        }
        Ok(graph.per_pixel(Kernel::new(wgsl!("effects/add")).with("amount", 1.0), target).and(drawn).blending().add())
    })
}

/// Plans the pass alone, to learn whether the CPU engine can run it.
fn try_on_cpu(recipe: &Recipe, inputs: usize) -> crate::Result<()> {
    let mut graph =
        Graph::new(&[("input".into(), InputSpec::assumed(Size::new(1920, 1080), Format::Rgba16Float))], false);
    let input = graph.begin_branch(Destination::file(FileFormat::Exr, Encode::DEFAULT), 0, None);
    let label = Label { name: EFFECT.name.into(), effect: EFFECT.name };
    let result = graph.expand(label, None, |graph| recipe.expand(graph, &vec![input; inputs], None))?;
    graph.deliver(result, None)?;
    graph.end_branch();
    Plan::new(graph, true).steps.iter().filter_map(|step| step.shader()).try_for_each(crate::cpu::check)
}
