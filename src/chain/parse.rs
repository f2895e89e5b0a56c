//! Checks each table of the document. A pass with a fault still takes part in the checks of the graph.

use std::fmt::Write;

use super::keys::{self, ENCODE, INPUT, PASS, TOP};
use super::wiring::{self, Wires};
use super::{Chain, Input, InvalidChain, Override, Pass, document, lint};
use crate::color::Config;
use crate::diagnostic::{Diagnostic, Located, Location};
use crate::effects::{self, Effect, Recipe, Role};
use crate::graph::Format;
use crate::params::{Params, Value};
use crate::pattern::Pattern;
use crate::text;

const MAX_PASSES: usize = 256;

/// A pass as far as it could be understood.
pub struct Draft {
    pub name: String,
    pub effect: Option<&'static Effect>,
    pub params: Params,
    pub recipe: Option<Recipe>,
}

impl Draft {
    pub fn role(&self) -> Role {
        self.effect.map_or(Role::Plain, |effect| (effect.role)(&self.params))
    }
}

pub fn chain(text: &str, whole: &Location, overrides: &[Override], needs_passes: bool) -> Result<Chain, InvalidChain> {
    Config::forget_files();
    let mut document =
        document::parse(text, whole).map_err(|diagnostics| InvalidChain { diagnostics, files: Vec::new() })?;
    let inputs = document.value.get("inputs").map_or(&[][..], |inputs| inputs.value.entries());
    let (passes, inputs) = (document::passes(&document.value), inputs.iter().map(|(_, input)| input));
    if let Some(extra) = passes.get(MAX_PASSES).or(inputs.into_iter().nth(MAX_PASSES)) {
        let problem = Diagnostic::error(
            &extra.at,
            format!("the chain is over the limit of {MAX_PASSES} passes or inputs"),
            "split it in two, with an EXR between",
        );
        return Err(InvalidChain { diagnostics: vec![problem], files: Vec::new() });
    }
    let mut problems: Vec<Diagnostic> =
        overrides.iter().filter_map(|each| each.apply(&mut document.value).err()).collect();
    let chain = check(&document, needs_passes, &mut problems);
    problems.sort_by_key(Diagnostic::place);
    let mut files = document::files(&document.value);
    match chain {
        Some(chain) if !problems.iter().any(Diagnostic::is_error) => {
            files.extend(chain.passes.iter().flat_map(|pass| pass.recipe.files.iter().cloned()));
            Ok(Chain { warnings: problems, files, ..chain })
        }
        chain => {
            problems.extend(chain.iter().flat_map(Chain::cpu_refusals).cloned());
            Err(InvalidChain { diagnostics: problems, files })
        }
    }
}

fn check(document: &Located<Value>, needs_passes: bool, problems: &mut Vec<Diagnostic>) -> Option<Chain> {
    let top = Params::check(TOP, document, "the chain", problems);
    let no_table = Located { value: Value::Table(Vec::new()), at: document.at.clone() };
    let encode = Params::check(ENCODE, top.get("encode").unwrap_or(&no_table), "`[encode]`", problems);
    if encode.optional_number("depth").is_some_and(|depth| ![8.0, 16.0, 32.0].contains(&depth)) {
        problems.push(Diagnostic::error(encode.at("depth"), "no format has that `depth`", "give 8, 16 or 32"));
    }
    let input_tables = top.get("inputs").map_or(&[][..], |inputs| inputs.value.entries());
    let inputs: Vec<Input> = input_tables.iter().map(|(name, table)| input(&name.value, table, problems)).collect();

    let tables = if top.get("pass").is_some() { document::passes(&document.value) } else { &[] };
    let is_misshapen = top.get("pass").is_none() && document.value.get("pass").is_some();
    if tables.is_empty() && needs_passes && !is_misshapen {
        problems.push(Diagnostic::error(
            &document.at,
            "the chain has no passes",
            "add one: `[[pass]]`, then `effect = \"tonemap\"` on the next line",
        ));
    }
    let drafts: Vec<Draft> = tables
        .iter()
        .zip(document::pass_names(&document.value))
        .map(|(table, name)| pass(name, table, problems))
        .collect();
    let wires = wiring::connect(&top, input_tables, &drafts, problems);
    lint::order(&drafts, &wires, problems);
    encode.is_whole.then(|| assemble(drafts, inputs, wires, &top, &encode))?
}

fn input(name: &str, table: &Located<Value>, problems: &mut Vec<Diagnostic>) -> Input {
    let params = Params::check(INPUT, table, &format!("the input `{name}`"), problems);
    let file = params.optional_path("file");
    if table.value.get("layer").or(table.value.get("file")).is_none() {
        problems.push(Diagnostic::error(
            &table.at,
            format!("the input `{name}` names nothing to read"),
            "write it as { layer = \"...\" } or { file = \"...\" }",
        ));
    }
    if let Some(missing) = file.as_ref().filter(|file| !file.is_file() && Pattern::parse(file).is_none()) {
        problems.push(crate::params::missing_file(params.at("file"), missing));
    }
    let space = params.optional_text("space").and_then(|space| space.parse().ok());
    Input { name: name.into(), file, layer: params.optional_text("layer").map(Into::into), space }
}

fn pass(name: String, table: &Located<Value>, problems: &mut Vec<Diagnostic>) -> Draft {
    let effect = document::effect_name(table).and_then(effects::find);
    let Some(effect) = effect else {
        // Without the effect, its keys cannot be judged, but one that is nearly `effect` is surely meant for it.
        let is_common = |key: &str| {
            PASS.iter().any(|param| param.name == key) || strsim::levenshtein(&key.to_lowercase(), "effect") <= 2
        };
        let common = table.value.entries().iter().filter(|(key, _)| is_common(&key.value)).cloned().collect();
        let params =
            Params::check(PASS, &Located { value: Value::Table(common), at: table.at.clone() }, "a pass", problems);
        return Draft { name, effect: None, params, recipe: None };
    };
    let params = Params::check(&[effect.params, PASS].concat(), table, &format!("a `{}` pass", effect.name), problems);
    let reads = params.optional_names("reads").map_or(1, |reads| reads.len());
    if !effect.inputs.contains(&reads) {
        let wanted = text::count(*effect.inputs.end(), "texture");
        let wanted = if effect.inputs.start() == effect.inputs.end() {
            wanted
        } else {
            format!("from {} to {wanted}", effect.inputs.start())
        };
        let found = if reads == 0 { "no input".into() } else { text::count(reads, "input") };
        problems.push(Diagnostic::error(
            params.at("reads"),
            format!("pass `{name}` has {found}"),
            format!("`{}` takes {wanted} in `reads`", effect.name),
        ));
    }
    let reads = reads.clamp(*effect.inputs.start(), *effect.inputs.end());
    let recipe = params
        .is_whole
        .then(|| (effect.prepare)(&params, reads).map_err(|found| problems.extend(found.0)).ok())
        .flatten();
    problems.extend(recipe.iter().flat_map(|recipe| recipe.warnings.iter().cloned()));
    Draft { name, effect: Some(effect), params, recipe }
}

/// Keeps what the output depends on. `None` if a pass is broken.
fn assemble(drafts: Vec<Draft>, mut inputs: Vec<Input>, wires: Wires, top: &Params, encode: &Params) -> Option<Chain> {
    let wraps = top.optional_text("edges").map(|edges| edges == "wrap");
    let mut settings = format!("{}{:?} -> {:?} {wraps:?}\n", encode.canonical(), wires.source, wires.output);
    let first_ocio = drafts.iter().find(|draft| draft.recipe.as_ref().is_some_and(|recipe| recipe.config.is_some()));
    let takes_stored_numbers = first_ocio.is_some_and(|draft| draft.params.get("from").is_some())
        || drafts.first().is_some_and(|draft| draft.params.optional_text("space") == Some("data"));
    let mut passes = Vec::new();
    for (draft, wire) in drafts.into_iter().zip(wires.passes).filter(|(_, wire)| wire.is_used) {
        let (role, recipe) = (draft.role(), draft.recipe?);
        let _ =
            writeln!(settings, "{}{:?} -> {:?} {:x}", draft.params.canonical(), wire.reads, wire.writes, recipe.digest);
        passes.push(Pass {
            role,
            name: draft.name,
            effect: draft.effect?,
            recipe,
            reads: wire.reads,
            writes: wire.writes,
            resolution: draft.params.optional_number("resolution"),
            format: draft.params.optional_choice("format", Format::NAMED),
            is_for_scenes_only: draft.params.optional_text("when") == Some("scene"),
        });
    }
    inputs.retain(|input| passes.iter().any(|pass| pass.reads.contains(&input.name)));
    for input in &inputs {
        let _ = writeln!(
            settings,
            "{:?} {:?} {:?} {}",
            input.name,
            input.layer,
            input.space.map(|space| space.to_string()),
            input.file.is_some()
        );
    }
    Some(Chain {
        name: "chain".into(),
        is_built_in: false,
        source: wires.source,
        inputs,
        passes,
        output: wires.output,
        encode: keys::encode(encode),
        wraps,
        takes_stored_numbers,
        warnings: Vec::new(),
        files: Vec::new(),
        digest: xxhash_rust::xxh3::xxh3_128(settings.as_bytes()),
    })
}
