//! Works out which texture each pass reads and writes, and whether that makes a graph.

use super::document::claim;
use super::draft::Draft;
use super::keys::TopKeys;
use crate::diagnostic::{Diagnostic, Located};
use crate::params::{Entry, Params, Value};
use crate::text;

pub struct Wire {
    pub reads: Vec<String>,
    pub writes: String,
    /// The earlier passes that it reads from.
    pub upstream: Vec<usize>,
    /// Whether an output depends on it.
    pub is_used: bool,
}

pub struct Wires {
    pub source: String,
    pub output: String,
    pub passes: Vec<Wire>,
}

/// `named` is each texture that is a result besides `output`.
pub fn connect(
    top: &Params,
    inputs: &[Entry],
    named: Vec<&Located<Value>>,
    drafts: &[Draft],
    problems: &mut Vec<Diagnostic>,
) -> Wires {
    let TopKeys { source, output, .. } = TopKeys::of(top);
    let given: Vec<String> =
        [source.clone()].into_iter().chain(inputs.iter().map(|(name, _)| name.value.clone())).collect();
    for (name, _) in inputs.iter().filter(|(name, _)| name.value == source) {
        problems.push(Diagnostic::error(
            &name.at,
            format!("the input `{source}` would overwrite the source"),
            "give it another name",
        ));
    }
    let declared = |draft: &Draft| draft.keys.writes.clone();
    let mut taken: Vec<String> = given.iter().cloned().chain(drafts.iter().filter_map(declared)).collect();
    let writes: Vec<String> =
        drafts.iter().map(|draft| declared(draft).unwrap_or_else(|| claim(&draft.name, &mut taken))).collect();

    let mut checker = Checker { drafts, given: &given, writes: &writes, problems };
    // A chain may go on past its `output` to make another result.
    let end = output.as_deref().filter(|_| named.is_empty());
    let mut passes: Vec<Wire> = (0..drafts.len()).map(|index| checker.wire(index, end)).collect();

    let output = output.as_deref().or(writes.last().map(String::as_str)).unwrap_or(&source).to_string();
    match writes.iter().rposition(|written| *written == output) {
        Some(last) => mark_used(&mut passes, last),
        None if drafts.is_empty() && output == source => {}
        None => problems.push(Diagnostic::error(
            top.at("output"),
            format!("the output `{output}` is never written"),
            text::suggest(&output, &writes),
        )),
    }
    for (at, texture) in named.into_iter().filter_map(|named| Some((&named.at, named.value.as_text()?.to_string()))) {
        match writes.iter().rposition(|written| *written == texture) {
            Some(last) => mark_used(&mut passes, last),
            None if given.contains(&texture) => {}
            None => problems.push(Diagnostic::error(
                at,
                format!("the texture `{texture}` is never written"),
                text::suggest(&texture, given.iter().chain(&writes)),
            )),
        }
    }
    // In a broken graph, a pass may seem unused only because of the break.
    if passes.iter().any(|wire| wire.is_used) {
        let is_misread = |index: usize| {
            passes[index].reads.iter().any(|read| !given.contains(read) && !writes[..index].contains(read))
        };
        let last_break = (0..passes.len()).rfind(|&index| is_misread(index)).unwrap_or(0);
        for (draft, wire) in drafts.iter().zip(&passes).skip(last_break).filter(|(_, wire)| !wire.is_used) {
            let hint = format!("read `{}` in a later pass, or remove this one", wire.writes);
            problems.push(Diagnostic::warning(
                draft.params.at("writes"),
                format!("pass `{}` is unused, so it is dropped", draft.name),
                hint,
            ));
        }
    }
    Wires { source, output, passes }
}

fn mark_used(passes: &mut [Wire], last: usize) {
    passes[last].is_used = true;
    for index in (0..=last).rev() {
        if passes[index].is_used {
            passes[index].upstream.clone().into_iter().for_each(|earlier| passes[earlier].is_used = true);
        }
    }
}

struct Checker<'a> {
    drafts: &'a [Draft],
    /// The source, then the other inputs.
    given: &'a [String],
    writes: &'a [String],
    problems: &'a mut Vec<Diagnostic>,
}

impl Checker<'_> {
    fn wire(&mut self, index: usize, output: Option<&str>) -> Wire {
        let Self { drafts, given, writes, .. } = *self;
        let (Draft { name, keys, params, .. }, own) = (&drafts[index], &writes[index]);
        let mut error = |at, message: String, hint: String| self.problems.push(Diagnostic::error(at, message, hint));
        let line_of = |other: usize, key| drafts[other].params.at(key).line();
        if let Some(first) = drafts[..index].iter().position(|earlier| earlier.name == *name) {
            error(
                params.at("name"),
                format!("two passes are named `{name}`"),
                format!("the first is on line {}; rename one", line_of(first, "name")),
            );
        }
        if given.contains(own) {
            let what = if *own == given[0] { "source" } else { "input" };
            error(
                params.at("writes"),
                format!("pass `{name}` overwrites the {what} `{own}`"),
                "write a texture with a new name".into(),
            );
        } else if let Some(first) = writes[..index].iter().position(|earlier| earlier == own) {
            let hint = format!(
                "the first is on line {}; give each texture its own name, and memory is still reused",
                line_of(first, "writes")
            );
            error(params.at("writes"), format!("two passes write `{own}`"), hint);
        }

        let previous = index.checked_sub(1).map_or(&given[0], |previous| &writes[previous]);
        let mut reads = keys
            .reads
            .clone()
            .unwrap_or_else(|| vec![Located { value: previous.clone(), at: params.at("reads").clone() }]);
        reads.extend(keys.mask.clone().map(|value| Located { value, at: params.at("mask").clone() }));
        let writer = |texture: &String| writes[..index].iter().rposition(|earlier| earlier == texture);
        for Located { value: texture, at } in &reads {
            if texture == own {
                error(
                    at,
                    format!("pass `{name}` reads and writes the same texture, `{texture}`"),
                    "write a texture with a new name".into(),
                );
            } else if writer(texture).is_none() && !given.contains(texture) {
                let hint = match writes.iter().position(|later| later == texture) {
                    Some(later) => format!("pass `{}` writes it later; move that pass up", drafts[later].name),
                    None => text::suggest(texture, given.iter().chain(&writes[..index])),
                };
                error(at, format!("pass `{name}` reads `{texture}`, which no earlier pass wrote"), hint);
            } else if Some(texture.as_str()) == output && writer(texture).is_some() {
                error(
                    at,
                    format!("pass `{name}` reads the output `{texture}`"),
                    "the output is the end of the chain; make it what the last pass writes".into(),
                );
            }
        }
        let upstream = reads.iter().filter_map(|read| writer(&read.value)).collect();
        Wire {
            reads: reads.iter().map(|read| read.value.clone()).collect(),
            writes: own.clone(),
            upstream,
            is_used: false,
        }
    }
}
