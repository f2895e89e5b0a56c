//! A per-pixel function, which becomes a kernel like any other.

use naga::{AddressSpace, Function, Handle, Scalar, TypeInner, VectorSize};

use super::file::ShaderFile;
use super::settings::Spaces;
use super::uniforms;
use crate::diagnostic::Diagnostic;
use crate::effects::effect::Problems;
use crate::effects::prelude::*;
use crate::shader::{ANYWHERE, without_directives};
use crate::text;

pub const COLOR: TypeInner = TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 };
const PIXEL: TypeInner = TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::I32 };

pub fn recipe(file: &ShaderFile, handle: Handle<Function>, params: &Params, inputs: usize, spaces: Spaces) -> Prepared {
    let module = &file.module;
    let function = &module.functions[handle];
    let name = function.name.as_deref().unwrap_or_default();
    let mut problems = Vec::new();
    let resources = uniforms::bind(file, &[function], &[&file.info[handle]], params, &mut problems);
    for (handle, _) in file
        .bound_globals(&[&file.info[handle]])
        .into_iter()
        .filter(|(_, global)| global.space != AddressSpace::Uniform)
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
    let colors = takes.iter().take_while(|ty| ***ty == COLOR).count();
    let returns_color = function.result.as_ref().is_some_and(|result| module.types[result.ty].inner == COLOR);
    let takes_all_inputs = colors == inputs || colors == 0;
    if !returns_color || !takes_all_inputs || !matches!(takes[colors..], [] | [&PIXEL]) {
        let wanted: String = (1..=inputs).map(|number| format!("color{number}: vec4f, ")).collect();
        let message = format!("`{name}` does not fit a pass that reads {}", text::count(inputs, "texture"));
        let hint = format!("declare it as `fn {name}({wanted}pixel: vec2i) -> vec4f`; `pixel` may be left out");
        problems.push(Diagnostic::error(&file.at(module.functions.get_span(handle)), message, hint));
    }
    if !problems.is_empty() {
        return Err(Problems(problems));
    }

    let declared: String = (0..inputs).map(|input| format!("color{input}: vec4f, ")).collect();
    let passed: Vec<String> = (0..colors)
        .map(|input| format!("color{input}"))
        .chain((takes.len() > colors).then(|| "postfx_pixel".into()))
        .collect();
    let adapter =
        format!("fn postfx_entry({declared}postfx_pixel: vec2i) -> vec4f {{ return {name}({}); }}", passed.join(", "));
    let kernel = resources.into_iter().fold(
        Kernel::foreign(format!("{}\n{adapter}", without_directives(&file.text))).entry("postfx_entry"),
        |kernel, (name, resource)| kernel.bind(&name, resource),
    );
    let fetches = file.fetches.clone();
    Ok(Recipe::new(move |graph, inputs| {
        let inputs = spaces.convert(graph, inputs);
        let result = spaces.result(graph, inputs[0]);
        let draft =
            inputs[1..].iter().fold(graph.per_pixel(kernel.clone(), inputs[0]), |draft, &other| draft.and(other));
        let draft = fetches.iter().fold(draft, |draft, (fetch, input)| draft.around(fetch, inputs[*input], ANYWHERE));
        let shaded = draft.costly().traits(result).add();
        graph.repair_and_count(shaded)
    }))
}
