//! A per-pixel function, which becomes a kernel like any other.

use naga::{Function, Handle, Scalar, TypeInner, VectorSize};

use super::file::ShaderFile;
use super::settings::Request;
use super::spaces::Spaces;
use super::{adapt, uniforms};
use crate::diagnostic::Diagnostic;
use crate::effects::prelude::*;
use crate::effects::space::Space;
use crate::shader::{ANYWHERE, without_directives};
use crate::text;

const COLOR: TypeInner = TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 };
const PIXEL: TypeInner = TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::I32 };

/// How many textures a function takes the pixel of.
pub fn colors_taken(file: &ShaderFile, handle: Handle<Function>) -> usize {
    file.module.functions[handle]
        .arguments
        .iter()
        .take_while(|argument| file.module.types[argument.ty].inner == COLOR)
        .count()
}

/// A recipe that is of use only if no problem is an error.
pub fn recipe(
    file: &ShaderFile,
    handle: Handle<Function>,
    request: &Request,
    problems: &mut Vec<Diagnostic>,
) -> Recipe {
    let (module, inputs) = (&file.module, request.reads.len().max(1));
    let function = &module.functions[handle];
    let name = function.name.as_deref().unwrap_or_default();
    let uniforms = uniforms::bind(file, &[function], &[&file.info[handle]], request, problems);
    for (handle, _) in
        file.bound_globals(&[&file.info[handle]]).into_iter().filter(|(_, global)| !uniforms::is_uniform(global))
    {
        problems.push(file.cannot_bind(
            handle,
            "a per-pixel function reads other pixels with `fetch(pixel)`; for textures, write a `@fragment`",
        ));
    }

    if !file.info[handle].available_stages.contains(naga::valid::ShaderStages::COMPUTE) {
        problems.push(Diagnostic::error(
            &file.at(module.functions.get_span(handle)),
            format!("`{name}` uses `discard` or a derivative, which a per-pixel function cannot"),
            "return `vec4f()` and compare neighbours with `fetch`, or write a `@fragment`",
        ));
    }

    let takes: Vec<&TypeInner> = function.arguments.iter().map(|argument| &module.types[argument.ty].inner).collect();
    let colors = colors_taken(file, handle);
    let returns_color = function.result.as_ref().is_some_and(|result| module.types[result.ty].inner == COLOR);
    let takes_all_inputs = colors == inputs || colors == 0;
    if !returns_color || !takes_all_inputs || !matches!(takes[colors..], [] | [&PIXEL]) {
        let wanted: String = (1..=inputs).map(|number| format!("color{number}: vec4f, ")).collect();
        let message = format!("`{name}` does not fit a pass that reads {}", text::count(inputs, "texture"));
        let hint = format!("declare it as `fn {name}({wanted}pixel: vec2i) -> vec4f`; `pixel` may be left out");
        problems.push(Diagnostic::error(&file.at(module.functions.get_span(handle)), message, hint));
    }

    let declared: String = (0..inputs).map(|input| format!("color{input}: vec4f, ")).collect();
    let passed: Vec<String> = (0..colors)
        .map(|input| format!("color{input}"))
        .chain((takes.len() > colors).then(|| "postfx_pixel".into()))
        .collect();
    let adapter =
        format!("fn postfx_entry({declared}postfx_pixel: vec2i) -> vec4f {{ return {name}({}); }}", passed.join(", "));
    let source = format!("{}\n{adapter}", without_directives(&adapt::runnable(file, request, problems)));
    let (kernel, fetches) = (Kernel::foreign(source).entry("postfx_entry"), file.fetches.clone());
    let mut spaces = Spaces::of(request, problems);
    let stored_reads = spaces.inputs.iter().map(|space| *space == Space::Data).collect();
    spaces.inputs.resize(inputs, request.settings.space_of("", 0));
    let recipe = Recipe::new(move |graph, inputs| {
        let inputs = spaces.convert(graph, inputs);
        let (result, size) = (spaces.result(graph, inputs[0]), graph[inputs[0]].size);
        let kernel = uniforms
            .resources(size, size)
            .fold(kernel.clone(), |kernel, (name, resource)| kernel.bind(&name, resource));
        let draft = inputs[1..].iter().fold(graph.per_pixel(kernel, inputs[0]), |draft, &other| draft.and(other));
        let draft = fetches.iter().fold(draft, |draft, (fetch, input)| draft.around(fetch, inputs[*input], ANYWHERE));
        let shaded = draft.costly().traits(result).add();
        graph.repair_and_count(shaded)
    });
    Recipe { stored_reads, ..recipe }
}
