//! A `@fragment` entry point, run as an engine would draw it.

use naga::{Binding, BuiltIn, Function, Module, Scalar, ShaderStage, TypeInner};

use super::file::ShaderFile;
use super::settings::Request;
use super::spaces::Spaces;
use super::{adapt, textures, uniforms};
use crate::diagnostic::Diagnostic;
use crate::effects::prelude::*;
use crate::effects::space::Space;
use crate::graph::{Fragment, Tex};

/// A recipe that is of use only if no problem is an error.
pub fn recipe(file: &ShaderFile, index: usize, request: &Request, problems: &mut Vec<Diagnostic>) -> Recipe {
    let (module, entry) = (&file.module, &file.module.entry_points[index]);
    let components = result_components(module, &entry.function).unwrap_or_else(|(fault, hint)| {
        problems.push(Diagnostic::error(&file.at_function(&entry.name), format!("`{}` {fault}", entry.name), hint));
        4
    });

    // A vertex stage that postfx can work out may have uniforms too.
    let needs_no_buffers = |function: &Function| {
        function.arguments.iter().all(|argument| match &module.types[argument.ty].inner {
            TypeInner::Struct { members, .. } => members.iter().all(|member| is_built_in(&member.binding)),
            _ => is_built_in(&argument.binding),
        })
    };
    let stages = module.entry_points.iter().enumerate();
    let stages = stages.filter(|(own, stage)| {
        *own == index || stage.stage == ShaderStage::Vertex && needs_no_buffers(&stage.function)
    });
    let (functions, infos): (Vec<_>, Vec<_>) =
        stages.map(|(own, stage)| (&stage.function, file.info.get_entry_point(own))).unzip();
    let uniforms = uniforms::bind(file, &functions, &infos, request, problems);
    let textures::Bound { inputs: mut bound, resources, tables } = textures::bind(file, index, request, problems);
    let mut spaces = Spaces::of(request, problems);
    bound
        .iter()
        .zip(&mut spaces.inputs)
        .filter(|(input, _)| input.is_depth)
        .for_each(|(_, space)| *space = Space::Data);
    let stored_reads = spaces.inputs.iter().map(|space| *space == Space::Data).collect();
    if bound.is_empty() {
        // A shader that is blended onto its only texture is still drawn over that.
        bound.push(textures::Input::default());
        spaces.inputs.push(request.settings.space_of("", 0));
    }

    let (source, textures) =
        (adapt::runnable(file, request, problems).into(), bound.iter().map(|input| input.variable.clone()));
    let fragment = Fragment { source, entry: entry.name.clone(), components, textures: textures.collect(), resources };
    let recipe = Recipe::sized(move |graph, inputs, size| {
        let inputs = spaces.convert(graph, inputs).into_iter().zip(&bound);
        let inputs: Vec<Tex> =
            inputs.map(|(input, own)| if own.needs_color { graph.widened(input) } else { input }).collect();
        let (size, result) = (size.unwrap_or(graph[inputs[0]].size), spaces.result(graph, inputs[0]));
        let mut fragment = fragment.clone();
        fragment.resources.extend(uniforms.resources(graph[inputs[0]].size, size));
        Ok(graph.fragment(fragment, &inputs).size(size).traits(result).counting_bad_pixels().add())
    });
    let (files, digests): (Vec<_>, Vec<_>) = tables.into_iter().unzip();
    Recipe { stored_reads, ..recipe }.made_from(files, xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(&digests)))
}

fn is_built_in(binding: &Option<Binding>) -> bool {
    matches!(binding, Some(Binding::BuiltIn(_)))
}

/// How many floats an entry point returns, or else what is wrong with its result and the way out.
fn result_components(module: &Module, function: &Function) -> Result<usize, (&'static str, &'static str)> {
    let outputs = function.result.iter().flat_map(|result| match &module.types[result.ty].inner {
        TypeInner::Struct { members, .. } => members.iter().map(|member| (&member.binding, member.ty)).collect(),
        _ => vec![(&result.binding, result.ty)],
    });
    let outputs: Vec<_> = outputs.map(|(binding, ty)| (binding, &module.types[ty].inner)).collect();
    match outputs[..] {
        [(Some(Binding::Location { location: 0, .. }), &TypeInner::Scalar(Scalar::F32))] => Ok(1),
        [(Some(Binding::Location { location: 0, .. }), &TypeInner::Vector { size, scalar: Scalar::F32 })] => {
            Ok(size as usize)
        }
        _ if outputs.iter().any(|(binding, _)| **binding == Some(Binding::BuiltIn(BuiltIn::FragDepth))) => Err((
            "writes depth, and a pass has only a colour target",
            "return the depth at `@location(0)`, with format = \"r32float\"",
        )),
        [_, _, ..] => Err((
            "writes several targets, and a pass has one",
            "give each target an entry point that returns it at `@location(0)`, and a pass of its own",
        )),
        _ => Err(("does not return a colour", "return floats at `@location(0)`")),
    }
}
