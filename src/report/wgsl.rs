//! Each step of a plan as a WGSL file that an engine can draw.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::subject::PlanFor;
use crate::chain::Chain;
use crate::files::{refuse_harm, write_whole};
use crate::gpu::tally_source;
use crate::graph::Purpose;
use crate::image::FileFormat;
use crate::plan::{Plan, Step};
use crate::processor::Options;
use crate::shader::{Resource, Shader, Table, Word, code, declared, span_of, statements, wgsl};
use crate::text::printable;
use crate::{Error, Result};

/// Writes a file for each step into a folder, and one for each table that a step reads. It gives their paths.
pub fn write_wgsl(
    chain: &Chain,
    input: &PlanFor,
    output: Option<FileFormat>,
    options: &Options,
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    let (plan, mut files) = (input.plan(chain, output, options)?, Vec::new());
    for (step, number) in plan.steps.iter().zip(1..) {
        let name: String =
            step.name.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let stem = format!("{number:02}_{name}");
        let shader = step.shader().ok_or_else(|| {
            Error::new(format!("the step `{}` is a network, which cannot be drawn", step.name))
                .hint("leave out `weights`")
        })?;
        let (text, tables) = module(&plan, step, shader, &stem);
        files.push((folder.join(format!("{stem}.wgsl")), text.into_bytes()));
        files.extend(tables.into_iter().map(|(name, table)| (folder.join(name), entries(table))));
    }
    let read = if let PlanFor::File(path) = input { Some(path.clone()) } else { None };
    refuse_harm(chain.files().into_iter().chain(read), files.iter().map(|(path, _)| (&**path, None)))?;
    files.into_iter().map(|(path, bytes)| write_whole(&path, |file| file.write_all(&bytes)).map(|()| path)).collect()
}

/// A step's text, and the tables that it names files for.
fn module<'a>(plan: &Plan, step: &Step, shader: &'a Shader, stem: &str) -> (String, Vec<(String, &'a Table)>) {
    let (whole, roots) = if shader.is_fragment {
        (shader.source.clone(), Vec::new())
    } else {
        let is_measure = |&reduction: &usize| !matches!(plan.reductions[reduction].purpose, Purpose::BadPixels { .. });
        let uncounted = shader
            .tallies
            .iter()
            .map(|number| format!("fn postfx_tally{number}(bin: i32, value: f32, pixel: vec2i) {{}}\n"));
        let tallies =
            if shader.tallies.iter().any(is_measure) { tally_source(plan, step) } else { uncounted.collect() };
        let shade = format!("fn shade(pixel: vec2i) -> vec4f {{ return {}(pixel); }}", shader.main().name);
        (
            [&*shader.source, &tallies, shader.untiled(), &shade, wgsl!("gpu/export")].join("\n"),
            vec!["draw", "full_screen"],
        )
    };
    let kept = if shader.is_fragment { own_statements(&whole) } else { needed(&whole, roots) };

    let target = step.writes.map_or("any target, which it does not need".into(), |texture| {
        format!("`{}`, {}", plan.textures[texture].name, plan.textures[texture].format)
    });
    let title = if step.merged.is_empty() { step.name.clone() } else { step.merged.join(" + ") };
    let entry = if shader.is_fragment { &shader.main().name } else { "draw" };
    let mut text =
        format!("// {}\n// Draw `{entry}` at {} into {}.\n", printable(&title), step.size, printable(&target));
    let (mut body, mut tables, mut bindings) = (String::new(), Vec::new(), 0..);
    for statement in kept {
        let bound = shader.bindings.iter().find(|(name, _)| declared(statement).contains(&**name));
        let Some(((name, resource), keyword)) = bound.zip(code(statement).into_iter().find(|token| *token == "var"))
        else {
            body += &format!("\n{}\n", statement.trim());
            continue;
        };
        let file = format!("{stem}.{name}.bin");
        text += &format!("\n// {}\n", printable(&description(plan, resource, &file)));
        tables.extend(if let Resource::Table(table) = resource { Some((file, &**table)) } else { None });
        let declaration = &statement[span_of(keyword, statement).start..];
        text += &format!("@group(0) @binding({}) {declaration}\n", bindings.next().unwrap_or_default());
    }
    // Directives must come before all else.
    let (directives, rest): (Vec<_>, Vec<_>) = statements(&body).into_iter().partition(|own| is_directive(own));
    (directives.concat() + &text + &rest.concat() + "\n", tables)
}

fn is_directive(statement: &str) -> bool {
    matches!(code(statement)[0], "enable" | "requires" | "diagnostic")
}

/// A user's own declarations, without those that count its bad pixels.
fn own_statements(source: &str) -> Vec<&str> {
    statements(source)
        .into_iter()
        .filter(|own| !declared(own).iter().any(|name| name.starts_with("postfx_own_")))
        .collect()
}

/// The declarations of these names and of all that they use, in their order.
fn needed<'a>(source: &'a str, mut pending: Vec<&'a str>) -> Vec<&'a str> {
    let (all, mut used) = (statements(source), HashSet::new());
    let names: Vec<_> = all.iter().map(|statement| declared(statement)).collect();
    while let Some(name) = pending.pop() {
        if let Some(index) = names.iter().position(|names| names.contains(name)).filter(|&index| used.insert(index)) {
            pending.extend(code(all[index]));
        }
    }
    (0..all.len()).filter(|index| used.contains(index)).map(|index| all[index]).collect()
}

fn description(plan: &Plan, resource: &Resource, file: &str) -> String {
    match resource {
        Resource::Texture(own) => {
            format!("`{}`, {}, {}.", plan.textures[own.index].name, own.size, plan.textures[own.index].format)
        }
        Resource::Table(table) => {
            let (layout, slices) = (table.pixels.layout(), table.slices.unwrap_or(1));
            let format = if layout.channels == 1 { "r32float" } else { "rgba32float" };
            format!("{}x{}x{slices}, {format}, from {file}.", layout.size.width, layout.size.height / slices)
        }
        Resource::Uniform(words) => {
            let word = |word: &Word| match *word {
                Word::TIME => "$time".into(),
                Word::OfFrame(_) => "$frame".into(),
                // No float that people use is as small as these bits would be.
                Word::Bits(bits) if f32::from_bits(bits).is_normal() => format!("{:?}", f32::from_bits(bits)),
                Word::Bits(bits) => bits.cast_signed().to_string(),
            };
            format!("Its words are {}.", words.iter().map(word).collect::<Vec<_>>().join(", "))
        }
        Resource::Frame => "The frame's number, its time, and what each measuring step came to.".into(),
        Resource::Bins => "Zero it before each frame.".into(),
        Resource::Sampler(sampler) => {
            format!("{}, {:?}.", if sampler.bilinear { "Bilinear" } else { "Nearest" }, sampler.wrap)
        }
    }
}

/// As a texture takes them: floats, entry after entry.
fn entries(table: &Table) -> Vec<u8> {
    bytemuck::cast_slice(&table.texels()).into()
}
