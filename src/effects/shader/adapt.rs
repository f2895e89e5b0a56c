//! Rewrites what an engine would settle outside the shader: overrides, push constants and depth textures.

use std::ops::Range;

use naga::{Expression, ImageClass, SampleLevel, Scalar, TypeInner};

use super::file::ShaderFile;
use super::settings::{Request, given, unknown_keys};
use super::uniforms::to_bits;
use crate::diagnostic::Diagnostic;
use crate::shader::{code, span_of, statements};

/// Puts text in the place of a stretch.
type Edit = (Range<usize>, String);

/// The file's WGSL as both devices run it.
pub fn runnable(file: &ShaderFile, request: &Request, problems: &mut Vec<Diagnostic>) -> String {
    let mut edits = [overrides(file, request, problems), declarations(file), depth_reads(file)].concat();
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut text, mut end) = (String::new(), 0);
    for (span, new) in edits {
        text.extend([&file.source.text[end..span.start], &new]);
        end = span.end;
    }
    text + &file.source.text[end..]
}

/// Makes each `override` a `const`, which the engine folds and which can share a module with any other pass.
fn overrides(file: &ShaderFile, request: &Request, problems: &mut Vec<Diagnostic>) -> Vec<Edit> {
    let (text, constants, mut edits) = (&file.source.text, &request.settings.constants, Vec::new());
    for (handle, declared) in file.module.overrides.iter() {
        let name = declared.name.as_deref().unwrap_or_default();
        let is_it = |tokens: &Vec<&str>| tokens.windows(2).any(|pair| pair == ["override", name]);
        let tokens = statements(text).into_iter().map(code).find(is_it).expect("naga found it in this text");
        let (own_name, scalar) = (file.source.own_name(name), file.module.types[declared.ty].inner.scalar());
        let by_id = || given(constants, &declared.id?.to_string());
        let (ty, wanted) = match scalar {
            Some(Scalar::BOOL) => ("bool", "`true` or `false`"),
            Some(Scalar::I32) => ("i32", "a whole number"),
            Some(Scalar::U32) => ("u32", "a whole, unsigned number"),
            _ => ("f32", "a number"),
        };
        let (first, last) = (span_of(tokens[0], text).start, span_of(tokens[tokens.len() - 1], text).start);
        edits.push(match (given(constants, own_name).or_else(by_id), tokens.iter().find(|token| **token == "=")) {
            (None, Some(equals)) => (first..span_of(equals, text).start, format!("const {name}: {ty} ")),
            (value, _) => {
                let bits = value.and_then(|value| to_bits(scalar?, &value.value));
                let is_used = code(text).into_iter().filter(|token| *token == name).count() > 1;
                problems.extend(match (value, bits) {
                    (Some(value), None) => Some(Diagnostic::error(
                        &value.at,
                        format!("the constant `{own_name}` cannot be {}", value.value),
                        format!("give {wanted}"),
                    )),
                    (None, _) if is_used && !request.is_alone => {
                        let hint = format!("give it {wanted}, as in constants = {{ {own_name} = ... }}");
                        Some(Diagnostic::error(
                            &file.at(file.module.overrides.get_span(handle)),
                            format!("the override `{own_name}` has no value"),
                            hint,
                        ))
                    }
                    _ => None,
                });
                let value = match (ty, bits) {
                    ("f32", Some(bits)) => format!("{:e}", f32::from_bits(bits)),
                    (_, bits) => format!("{ty}({}u)", bits.unwrap_or(1)),
                };
                (first..last, format!("const {name}: {ty} = {value}"))
            }
        });
    }
    let ids: Vec<String> =
        file.module.overrides.iter().filter_map(|(_, declared)| Some(declared.id?.to_string())).collect();
    let names =
        file.module.overrides.iter().filter_map(|(_, declared)| Some(file.source.own_name(declared.name.as_ref()?)));
    let written = code(&file.source.written);
    let of_wesl = written.array_windows().filter(|[package, colon, _, _]| (*package, *colon) == ("constants", ":"));
    let imported = file.source.own_names.iter().filter(|(changed, _)| changed.starts_with("constants_"));
    let known = names
        .chain(of_wesl.map(|path| path[3]))
        .chain(imported.map(|(_, own)| &**own))
        .chain(ids.iter().map(String::as_str));
    problems.extend(unknown_keys(constants.as_ref(), "constant", &known.collect::<Vec<_>>()));
    edits
}

/// Makes push constants a uniform, and a depth texture one of floats, which holds any range on any device.
fn declarations(file: &ShaderFile) -> Vec<Edit> {
    let text = &file.source.text;
    let edit = |(&[first, second, third], index): (&[&str; 3], u32)| match [first, second, third] {
        ["var", "<", "immediate"] => {
            let span = span_of(first, text).start..span_of(third, text).end;
            Some((span, format!("@group(999) @binding({index}) var<uniform")))
        }
        ["texture_depth_2d", ..] => Some((span_of(first, text), "texture_2d<f32>".into())),
        _ => None,
    };
    [code(text), vec![""]].concat().array_windows().zip(0..).filter_map(edit).collect()
}

/// Makes each read of a depth texture take the red of one of floats.
fn depth_reads(file: &ShaderFile) -> Vec<Edit> {
    let (text, mut edits) = (&file.source.text, Vec::new());
    for (function, info) in file.functions() {
        for (handle, expression) in function.expressions.iter() {
            let (Expression::ImageLoad { image, .. } | Expression::ImageSample { image, depth_ref: None, .. }) =
                *expression
            else {
                continue;
            };
            let ty = info[image].ty.inner_with(&file.module.types);
            if !matches!(
                ty,
                TypeInner::Image {
                    class: ImageClass::Depth { multi: false },
                    dim: naga::ImageDimension::D2,
                    arrayed: false
                }
            ) {
                continue;
            }
            let bounds =
                argument_bounds(text, function.expressions.get_span(handle).to_range().map_or(0, |span| span.start));
            let mut insert = |place: usize, new: &str| edits.push((place..place, new.to_string()));
            match expression {
                Expression::ImageSample { gather: Some(_), .. } => insert(bounds[0] + 1, "0, "),
                Expression::ImageSample { level: SampleLevel::Exact(_), .. } => {
                    insert(bounds[3] + 1, "f32(");
                    insert(bounds[4], ")");
                    insert(bounds[bounds.len() - 1] + 1, ".x");
                }
                _ => insert(bounds[bounds.len() - 1] + 1, ".x"),
            }
        }
    }
    edits
}

/// The places of the brackets of the call that starts at `start`, and of the commas between its arguments.
fn argument_bounds(text: &str, start: usize) -> Vec<usize> {
    let (mut bounds, mut depth) = (Vec::new(), 0);
    for token in code(&text[start..]) {
        depth += i32::from(token == "(");
        if depth == 1 && matches!(token, "(" | "," | ")") {
            bounds.push(span_of(token, text).start);
        }
        depth -= i32::from(token == ")");
        if depth == 0 && token == ")" {
            break;
        }
    }
    bounds
}
