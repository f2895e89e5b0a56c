//! A `@fragment` entry point, run unchanged.

use naga::{AddressSpace, Binding, Expression, ImageClass, ImageDimension, ScalarKind, ShaderStage, TypeInner};

use super::file::ShaderFile;
use super::settings::{Sampler, Settings, Spaces};
use super::uniforms;
use crate::diagnostic::Diagnostic;
use crate::effects::effect::Problems;
use crate::effects::prelude::*;
use crate::graph::{Fragment, Tex};
use crate::shader::Resource;
use crate::text;

fn is_plain_texture(ty: &TypeInner) -> bool {
    matches!(
        ty,
        TypeInner::Image {
            dim: ImageDimension::D2,
            arrayed: false,
            class: ImageClass::Sampled { kind: ScalarKind::Float, multi: false }
        }
    )
}

pub fn recipe(file: &ShaderFile, index: usize, params: &Params, inputs: usize, spaces: Spaces) -> Prepared {
    let module = &file.module;
    let entry = &module.entry_points[index];
    let mut problems = Vec::new();
    if !returns_one_color(module, &entry.function) {
        let message = format!("`{}` does not return just one colour", entry.name);
        problems.push(Diagnostic::error(params.at("file"), message, "return `@location(0) vec4f`"));
    }

    // The file's own vertex stage may have uniforms too.
    let stages = (0..module.entry_points.len())
        .filter(|&stage| stage == index || module.entry_points[stage].stage == ShaderStage::Vertex);
    let (functions, infos): (Vec<_>, Vec<_>) =
        stages.map(|stage| (&module.entry_points[stage].function, file.info.get_entry_point(stage))).unzip();
    let mut resources = uniforms::bind(file, &functions, &infos, params, &mut problems);
    let mut used = Vec::new();
    for (handle, global) in file.bound_globals(&[file.info.get_entry_point(index)]) {
        let name = global.name.clone().unwrap_or_default();
        match (global.space, &module.types[global.ty].inner) {
            (AddressSpace::Uniform, _) => {}
            (_, TypeInner::Sampler { comparison: false }) => resources
                .push((name, Resource::Sampler { bilinear: Settings::of(params).sampler == Sampler::Bilinear })),
            (_, ty) if is_plain_texture(ty) => used.push(name),
            _ => problems.push(file.cannot_bind(
                handle,
                "a shader may use `texture_2d<f32>`, `sampler` and `var<uniform>`; read depth as a `texture_2d<f32>`",
            )),
        }
    }

    // `reads` may list the textures that this entry point uses, or all that the file declares.
    let mut declared: Vec<_> = module
        .global_variables
        .iter()
        .map(|(_, global)| global)
        .filter(|global| is_plain_texture(&module.types[global.ty].inner))
        .collect();
    declared.sort_by_key(|global| global.binding);
    let textures: Vec<Option<String>> = match used.len() {
        0 => vec![None; inputs],
        count if count == inputs => used.iter().cloned().map(Some).collect(),
        _ => declared.iter().map(|global| global.name.clone().filter(|name| used.contains(name))).collect(),
    };
    if textures.len() != inputs {
        let message =
            format!("`{}` uses {}, but the pass reads {inputs}", entry.name, text::count(used.len(), "texture"));
        problems.push(Diagnostic::error(
            params.at("file"),
            message,
            format!("list one texture in `reads` for each of {}", text::list(&used)),
        ));
    }
    if !problems.is_empty() {
        return Err(Problems(problems));
    }

    let fragment = Fragment { source: file.text.as_str().into(), entry: entry.name.clone(), textures, resources };
    let is_red_enough: Vec<bool> =
        fragment.textures.iter().map(|name| name.as_ref().is_none_or(|name| uses_only_red(file, name))).collect();
    Ok(Recipe::sized(move |graph, inputs, size| {
        let inputs = spaces.convert(graph, inputs).into_iter().zip(&is_red_enough);
        let inputs: Vec<Tex> =
            inputs.map(|(input, &is_enough)| if is_enough { input } else { graph.widened(input) }).collect();
        let (size, result) = (size.unwrap_or(graph[inputs[0]].size), spaces.result(graph, inputs[0]));
        Ok(graph.fragment(fragment.clone(), &inputs).size(size).traits(result).counting_bad_pixels().add())
    }))
}

/// Whether all that the file takes from a texture is the red of its samples, or its size. A lone channel reads as grey
/// everywhere else in postfx, but a GPU gives 0 for the green and blue that it lacks.
fn uses_only_red(file: &ShaderFile, texture: &str) -> bool {
    let module = &file.module;
    let functions = module.functions.iter().map(|(handle, function)| (function, &file.info[handle]));
    let entries = module
        .entry_points
        .iter()
        .enumerate()
        .map(|(index, entry)| (&entry.function, file.info.get_entry_point(index)));
    functions.chain(entries).all(|(function, info)| {
        let expressions = || function.expressions.iter();
        let is_texture = |expression: &Expression| {
            matches!(*expression, Expression::GlobalVariable(global) if module.global_variables[global].name.as_deref() == Some(texture))
        };
        let reds = |texel| expressions().filter(|(_, it)| matches!(**it, Expression::AccessIndex { base, index: 0 } if base == texel)).count();
        let harmless_uses = expressions().filter(|&(handle, expression)| match *expression {
            Expression::ImageQuery { image, .. } => is_texture(&function.expressions[image]),
            Expression::ImageLoad { image, .. } | Expression::ImageSample { image, gather: None, .. } => {
                is_texture(&function.expressions[image]) && info[handle].ref_count == reds(handle)
            }
            _ => false,
        });
        let uses: usize = expressions().filter(|(_, it)| is_texture(it)).map(|(handle, _)| info[handle].ref_count).sum();
        uses == harmless_uses.count()
    })
}

fn returns_one_color(module: &naga::Module, function: &naga::Function) -> bool {
    let Some(result) = &function.result else { return false };
    let (ty, binding) = match &module.types[result.ty].inner {
        TypeInner::Struct { members, .. } if members.len() == 1 => (members[0].ty, &members[0].binding),
        _ => (result.ty, &result.binding),
    };
    module.types[ty].inner == super::function::COLOR && matches!(binding, Some(Binding::Location { location: 0, .. }))
}
