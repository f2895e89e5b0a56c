//! Checks each table of the document. A pass with a fault still takes part in the checks of the graph.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::draft::Draft;
use super::keys::{Edges, EncodeKeys, InputKeys, OutputKeys, PassKeys, TopKeys, When};
use super::passes::{Input, Mask, NamedOutput, Pass};
use super::wiring::{self, Wires};
use super::{Chain, InvalidChain, Override, document, lint};
use crate::color::Config;
use crate::diagnostic::{Diagnostic, Located, Location};
use crate::effects::Guide;
use crate::params::{Entry, Params, Value};
use crate::pattern::Pattern;
use crate::{effects, text};

const MAX_PASSES: usize = 256;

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
    let chain = check(&document, needs_passes, (text.into(), whole.clone(), overrides.into()), &mut problems);
    problems.sort_by_key(Diagnostic::place);
    let mut files = document::files(&document.value);
    match chain {
        Some(chain) if !problems.iter().any(Diagnostic::is_error) => {
            files.extend(chain.passes.iter().flat_map(|pass| pass.recipe.files.iter().cloned()));
            Ok(Chain { warnings: problems, files, ..chain })
        }
        _ => {
            files.extend(problems.iter().filter_map(Diagnostic::file));
            Err(InvalidChain { diagnostics: problems, files })
        }
    }
}

/// What [`Chain::check_shader`] gives, unless the file cannot even be compiled.
pub fn lone_shader(path: &Path, overrides: &[Override]) -> Result<(Vec<Diagnostic>, Vec<Diagnostic>), Vec<Diagnostic>> {
    let at = Location::of(path.display(), "", Some(Path::new("")));
    let text = format!("effect = 'shader', file = {}", toml::Value::from(&*path.to_string_lossy()));
    let mut document = Located { value: Value::typed(&format!("{{ pass = [{{ {} }}] }}", text), &at), at };
    let mut problems: Vec<_> = overrides.iter().filter_map(|each| each.apply(&mut document.value).err()).collect();
    let declared = [effects::find("shader").expect("it is registered").params, PassKeys::PARAMS].concat();
    let params = Params::check(&declared, &document::passes(&document.value)[0], "a `shader` pass", &mut problems);
    if problems.is_empty() {
        effects::check_shader_alone(&params).map_err(|problem| vec![problem])
    } else {
        Err(problems)
    }
}

fn check(
    document: &Located<Value>,
    needs_passes: bool,
    written: (String, Location, Vec<Override>),
    problems: &mut Vec<Diagnostic>,
) -> Option<Chain> {
    let top = Params::check(TopKeys::PARAMS, document, "the chain", problems);
    let no_table = Located { value: Value::Table(Vec::new()), at: document.at.clone() };
    let keys = TopKeys::of(&top);
    let shared = keys.encode.as_ref().unwrap_or(&no_table);
    let encode = encode_table(shared, "`[encode]`", problems);
    let output_tables = keys.outputs.as_ref().unwrap_or(&no_table).value.entries();
    let outputs: Vec<_> = output_tables.iter().map(|entry| output(entry, shared, problems)).collect();
    let input_tables = keys.inputs.as_ref().unwrap_or(&no_table).value.entries();
    let inputs: Vec<Input> = input_tables.iter().map(|(name, table)| input(&name.value, table, problems)).collect();

    let tables = if keys.pass.is_some() { document::passes(&document.value) } else { &[] };
    let is_misshapen = keys.pass.is_none() && document.value.get("pass").is_some();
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
    let textures = outputs.iter().filter_map(|output| output.keys.get("texture"));
    let gain_maps =
        outputs.iter().map(|output| &output.encode).chain([&encode]).filter_map(|keys| keys.get("gain_map"));
    let wires = wiring::connect(&top, input_tables, textures.chain(gain_maps).collect(), &drafts, problems);
    lint::order(&drafts, &wires, problems);
    assemble(drafts, inputs, outputs, wires, &top, &encode, written)
}

fn encode_table(table: &Located<Value>, owner: &str, problems: &mut Vec<Diagnostic>) -> Params {
    let params = Params::check(EncodeKeys::PARAMS, table, owner, problems);
    if EncodeKeys::of(&params).depth.is_some_and(|depth| ![8, 16, 32].contains(&depth)) {
        problems.push(Diagnostic::error(params.at("depth"), "no format has that `depth`", "give 8, 16 or 32"));
    }
    params
}

/// One of `[outputs]`, as far as it could be understood.
struct OutputDraft {
    name: String,
    keys: Params,
    encode: Params,
}

/// Its `encode` keys lie over the `shared` ones.
fn output((name, table): &Entry, shared: &Located<Value>, problems: &mut Vec<Diagnostic>) -> OutputDraft {
    let owner = format!("the output `{}`", name.value);
    if !matches!(table.value, Value::Table(_)) || name.value.contains(['=', '/', '\\']) {
        let hint = "give it a plain name and a table, as in [outputs.proxy] and then texture = \"small\"";
        problems.push(Diagnostic::error(&name.at, format!("{owner} is not written as one"), hint));
    }
    let keys = Params::check(OutputKeys::PARAMS, table, &owner, problems);
    let own = OutputKeys::of(&keys).encode.unwrap_or(Located { value: Value::Table(Vec::new()), at: table.at.clone() });
    encode_table(&own, &format!("the `encode` of {owner}"), problems);
    // The first of equal keys counts. Both tables have had their faults reported.
    let both = Located { value: Value::Table([own.value.entries(), shared.value.entries()].concat()), at: own.at };
    OutputDraft { name: name.value.clone(), keys, encode: encode_table(&both, &owner, &mut Vec::new()) }
}

fn input(name: &str, table: &Located<Value>, problems: &mut Vec<Diagnostic>) -> Input {
    let params = Params::check(InputKeys::PARAMS, table, &format!("the input `{name}`"), problems);
    let InputKeys { layer, file, space, offset, matte } = InputKeys::of(&params);
    let file = file.and_then(|file| file.path);
    if ["layer", "file", "matte"].iter().all(|key| table.value.get(key).is_none()) {
        problems.push(Diagnostic::error(
            &table.at,
            format!("the input `{name}` names nothing to read"),
            "write it as { layer = \"...\" }, { file = \"...\" } or { matte = \"...\" }",
        ));
    }
    let is_pattern = |file: &PathBuf| Pattern::parse(file).is_some();
    if offset != 0 && !file.as_ref().is_some_and(is_pattern) {
        let hint = "give a `file` such as \"plate.####.png\", or leave `offset` out";
        problems.push(Diagnostic::error(
            params.at("offset"),
            format!("the input `{name}` has no frame number to offset"),
            hint,
        ));
    }
    let varies = |file: &PathBuf| is_pattern(file) || file.to_string_lossy().contains("{stem}");
    if let Some(missing) = file.as_ref().filter(|file| !file.is_file() && !varies(file)) {
        problems.push(crate::params::missing_file(params.at("file"), missing));
    }
    let matte = matte.map(|names| names.into_iter().map(|name| name.value).collect());
    Input { name: name.into(), file, offset: offset.into(), matte, layer, space, ..Input::default() }
}

fn pass(usual_name: String, table: &Located<Value>, problems: &mut Vec<Diagnostic>) -> Draft {
    let effect = document::effect_name(table).and_then(effects::find);
    let Some(effect) = effect else {
        // Without the effect, its keys cannot be judged, but one that is nearly `effect` is surely meant for it.
        let is_common = |key: &str| {
            PassKeys::PARAMS.iter().any(|param| param.name == key)
                || strsim::levenshtein(&key.to_lowercase(), "effect") <= 2
        };
        let common = table.value.entries().iter().filter(|(key, _)| is_common(&key.value)).cloned().collect();
        let params = Params::check(
            PassKeys::PARAMS,
            &Located { value: Value::Table(common), at: table.at.clone() },
            "a pass",
            problems,
        );
        return Draft { name: usual_name, keys: PassKeys::of(&params), params, recipe: None };
    };
    let params = Params::check(
        &[effect.params, PassKeys::PARAMS].concat(),
        table,
        &format!("a `{}` pass", effect.name),
        problems,
    );
    let keys = PassKeys::of(&params);
    let name = keys.name.clone().unwrap_or(usual_name);
    let mut names: Vec<String> = keys.reads.iter().flatten().map(|name| name.value.clone()).collect();
    let reads = keys.reads.as_ref().map_or(1, Vec::len);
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
    names.resize(reads.clamp(*effect.inputs.start(), *effect.inputs.end()), String::new());
    let recipe = params
        .is_whole
        .then(|| (effect.prepare)(&params, &names).map_err(|found| problems.extend(found.0)).ok())
        .flatten();
    if keys.mask.is_some() && (effect.role)(&params).changes_only_the_frame() || keys.mask_invert && keys.mask.is_none()
    {
        let (key, message, hint) = match keys.mask {
            Some(_) => {
                ("mask", format!("`{}` changes the frame, so it cannot be masked", effect.name), "leave `mask` out")
            }
            None => ("mask_invert", format!("pass `{name}` has no mask to invert"), "give it a `mask`"),
        };
        problems.push(Diagnostic::error(params.at(key), message, hint));
    }
    problems.extend(recipe.iter().flat_map(|recipe| recipe.warnings.iter().cloned()));
    Draft { name, keys, params, recipe }
}

/// The name of the input that a guide comes from. Unless it is one of `[inputs]`, it is added to them.
fn guide_input(pass: &str, guide: &Guide, inputs: &mut Vec<Input>) -> String {
    guide.given.clone().filter(|given| inputs.iter().any(|input| input.name == *given)).unwrap_or_else(|| {
        let name = text::unused(&format!("{pass}.{}", guide.key), |name| inputs.iter().any(|input| input.name == name));
        let usual_names = if guide.given.is_some() { &[] } else { guide.usual_names };
        inputs.push(Input {
            name: name.clone(),
            layer: guide.given.clone(),
            usual_names,
            is_guide: true,
            ..Input::default()
        });
        name
    })
}

/// Keeps what the outputs depend on. `None` if a pass is broken.
fn assemble(
    drafts: Vec<Draft>,
    mut inputs: Vec<Input>,
    outputs: Vec<OutputDraft>,
    wires: Wires,
    top: &Params,
    encode: &Params,
    written: (String, Location, Vec<Override>),
) -> Option<Chain> {
    let wraps = TopKeys::of(top).edges.map(|edges| edges == Edges::Wrap);
    let mut settings = format!("{:?} {wraps:?}\n", wires.source);
    let first_ocio = drafts.iter().filter_map(|draft| draft.recipe.as_ref()).find(|recipe| recipe.config.is_some());
    let takes_stored_numbers = first_ocio.is_some_and(|recipe| recipe.reads_stored_numbers);
    let named = |OutputDraft { name, keys, encode }| {
        let texture = OutputKeys::of(&keys).texture.unwrap_or_else(|| wires.output.clone());
        NamedOutput {
            name,
            texture,
            encode: EncodeKeys::of(&encode).into(),
            gain_map: EncodeKeys::of(&encode).gain_map,
        }
    };
    let outputs: Vec<NamedOutput> = outputs.into_iter().map(named).collect();
    let mut passes = Vec::new();
    for (draft, wire) in drafts.into_iter().zip(wires.passes).filter(|(_, wire)| wire.is_used) {
        let (role, recipe) = (draft.role(), draft.recipe?);
        let _ =
            writeln!(settings, "{}{:?} -> {:?} {:x}", draft.params.canonical(), wire.reads, wire.writes, recipe.digest);
        let guides =
            recipe.guides.iter().map(|guide| (guide.key, guide_input(&draft.name, guide, &mut inputs))).collect();
        passes.push(Pass {
            role,
            guides,
            name: draft.name,
            effect: draft.keys.effect?,
            recipe,
            reads: wire.reads,
            mask: draft.keys.mask.map(|_| Mask { is_inverted: draft.keys.mask_invert }),
            writes: wire.writes,
            resolution: draft.keys.resolution,
            format: draft.keys.format,
            is_for_scenes_only: draft.keys.when == When::Scene,
        });
    }
    let gain_map = EncodeKeys::of(encode).gain_map;
    inputs.retain(|input| {
        let is_it = |name: &Option<String>| name.as_ref() == Some(&input.name);
        passes
            .iter()
            .any(|pass| pass.reads.contains(&input.name) || pass.guides.iter().any(|(_, own)| *own == input.name))
            || outputs.iter().any(|output| output.texture == input.name || is_it(&output.gain_map))
            || is_it(&gain_map)
    });
    for input in &inputs {
        let _ = writeln!(settings, "{:?} {:?} {:?} {}", input.name, input.layer, input.space, input.file.is_some());
    }
    Some(Chain {
        name: "chain".into(),
        is_built_in: false,
        source: wires.source,
        inputs,
        passes,
        output: wires.output,
        encode: EncodeKeys::of(encode).into(),
        gain_map,
        outputs,
        written,
        wraps,
        takes_stored_numbers,
        warnings: Vec::new(),
        files: Vec::new(),
        digest: xxhash_rust::xxh3::xxh3_128(settings.as_bytes()),
    })
}
