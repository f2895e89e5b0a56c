//! `--set` and `--pass`, applied to the document before it is checked, so that they get the same errors.

use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use super::document;
use super::keys::{EncodeKeys, InputKeys, OutputKeys, PassKeys, TopKeys};
use crate::diagnostic::{Diagnostic, Located, Location};
use crate::params::{Kind, Param, Value};
use crate::{Error, effects, text};

/// A value that replaces one in a chain, written `PASS.KEY=VALUE` or `encode.KEY=VALUE`.
#[derive(Clone, Debug)]
pub struct Override {
    /// It is empty if `value` is a whole pass.
    pub(crate) key: String,
    pub(crate) value: String,
    /// What messages call the place where it was written.
    pub(crate) origin: &'static str,
}

impl FromStr for Override {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or_else(|| {
            Error::new(format!("`{text}` sets nothing")).hint("write PASS.KEY=VALUE, as in tonemap.ev=1")
        })?;
        Ok(Self { key: key.trim().into(), value: value.trim().into(), origin: "--set" })
    }
}

/// The pass that a key is in, if any; the path to it from there; and the parameters declared beside it.
type Place<'a> = (Option<usize>, Vec<&'a str>, Vec<Param>);

impl Override {
    /// One that adds a pass after the chain's own, written `EFFECT KEY=VALUE ...`.
    pub fn pass(text: &str) -> Self {
        Self { key: String::new(), value: text.into(), origin: "--pass" }
    }

    fn add_pass(&self, document: &mut Value) -> Result<(), Diagnostic> {
        let (line, mut table) = (Location::of(self.origin, &self.value, Some(Path::new(""))), Value::Table(Vec::new()));
        let words = words(&self.value);
        let effect = words.first().and_then(|span| effects::find(&self.value[span.clone()]));
        let declared = [PassKeys::PARAMS, effect.map_or(&[], |effect| effect.params)].concat();
        for (place, span) in words.into_iter().enumerate() {
            let (word, at) = (&self.value[span.clone()], line.at(span));
            let Some((key, value)) = word.split_once('=').or((place == 0).then_some(("effect", word))) else {
                let hint = "write KEY=VALUE, with quotes around a value that has spaces, as in: text text='take 2'";
                return Err(Diagnostic::error(&at, format!("`{word}` sets nothing"), hint));
            };
            set(&mut table, &key.split('.').take(8).collect::<Vec<_>>(), &at, typed(key, value, &declared, &at))?;
        }
        // The new pass goes on from the chain's `output`, and takes its place.
        if let Value::Table(entries) = document
            && let Some(output) = entries.iter().position(|(key, _)| key.value == "output")
            && let (_, output) = entries.remove(output)
            && table.get("reads").is_none()
        {
            set(&mut table, &["reads"], &line, output)?;
        }
        let passes = &mut entry(document, "pass", &line)?.value;
        match passes {
            Value::List(passes) => passes.push(Located { value: table, at: line }),
            Value::Table(none) if none.is_empty() => *passes = Value::List(vec![Located { value: table, at: line }]),
            // The chain's own fault is reported.
            _ => {}
        }
        Ok(())
    }

    pub(super) fn apply(&self, document: &mut Value) -> Result<(), Diagnostic> {
        if self.key.is_empty() {
            return self.add_pass(document);
        }
        let line = Location::of(self.origin, &format!("{}={}", self.key, self.value), Some(Path::new("")));
        let (key_at, value_at) = (line.at(0..self.key.len()), line.at(self.key.len() + 1..usize::MAX));
        let (pass, path, declared) = self.target(document).map_err(|error| Diagnostic::located(&key_at, error))?;
        let value = typed(path[path.len() - 1], &self.value, &declared, &value_at);
        let mut place = document;
        if let Some(index) = pass {
            let Value::List(passes) = entry(place, "pass", &key_at).map(|entry| &mut entry.value)? else {
                unreachable!("the pass was found")
            };
            place = &mut passes[index].value;
        }
        set(place, &path, &key_at, value)
    }

    fn target(&self, document: &Value) -> Result<Place<'_>, Error> {
        let (names, passes) = (document::pass_names(document), document::passes(document));
        let rest_after = |name: &str| self.key.strip_prefix(name)?.strip_prefix('.');
        let by_name = (0..names.len())
            .filter_map(|index| Some((index, rest_after(&names[index])?)))
            .min_by_key(|(_, rest)| rest.len());
        let by_effect: Vec<_> = (0..passes.len())
            .filter_map(|index| Some((index, rest_after(document::effect_name(&passes[index])?)?)))
            .collect();
        let path: Vec<&str> = self.key.split('.').take(8).collect();
        let (index, rest) = match (&path[..], by_name, &by_effect[..]) {
            (["encode", _, ..], ..) => return Ok((None, path, EncodeKeys::PARAMS.into())),
            (_, Some(found), _) | (_, None, &[found]) => found,
            (["inputs", _, ..], ..) => return Ok((None, path, InputKeys::PARAMS.into())),
            (["outputs", _, _, ..], ..) => return Ok((None, path, [OutputKeys::PARAMS, EncodeKeys::PARAMS].concat())),
            (["source" | "output" | "edges"], ..) => return Ok((None, path, TopKeys::PARAMS.into())),
            ([key], ..) => {
                return Err(Error::new(format!("`{key}` does not say which pass it is for"))
                    .hint("write PASS.KEY=VALUE, as in tonemap.ev=1"));
            }
            _ if passes.is_empty() => {
                return Err(Error::new(format!("there is no pass `{}`", path[0]))
                    .hint("give a chain that has it, with --chain; without one, only `encode` keys can be set"));
            }
            _ => {
                return Err(Error::new(format!("there is no pass `{}`", path[0]))
                    .hint(text::suggest(path[0], names.iter().map(String::as_str).chain(["encode"]))));
            }
        };
        let own = document::effect_name(&passes[index]).and_then(effects::find).map_or(&[][..], |effect| effect.params);
        let declared = [PassKeys::PARAMS, own].concat();
        let mut path: Vec<&str> = rest.split('.').take(8).collect();
        // A shader's uniforms may be set as if they were its parameters.
        if own.iter().any(|param| param.name == "uniforms") && declared.iter().all(|param| param.name != path[0]) {
            path.insert(0, "uniforms");
        }
        Ok((Some(index), path, declared))
    }
}

/// Where the words of a line lie. Quotes and brackets hold a word together.
fn words(line: &str) -> Vec<Range<usize>> {
    let (mut words, mut start, mut depth, mut quote) = (Vec::new(), 0, 0, None);
    for (place, character) in line.char_indices().chain([(line.len(), ' ')]) {
        match (character, quote) {
            _ if place == line.len() || character.is_whitespace() && depth <= 0 && quote.is_none() => {
                words.extend((start < place).then_some(start..place));
                start = place + character.len_utf8();
            }
            (_, Some(open)) => quote = (character != open).then_some(open),
            // An apostrophe inside a word opens nothing.
            ('"' | '\'', _) if !line[..place].ends_with(char::is_alphanumeric) => quote = Some(character),
            ('[' | '{', _) => depth += 1,
            (']' | '}', _) => depth -= 1,
            _ => {}
        }
    }
    words
}

/// `view=2.0` and `file=1,2` are text if text is what the key takes, and `reads=a,b` is a list of names.
fn typed(key: &str, text: &str, declared: &[Param], at: &Location) -> Located<Value> {
    let kind = declared.iter().find(|param| param.name == key).map(|param| param.kind);
    let located = |value| Located { value, at: at.clone() };
    located(match Value::typed(text, at) {
        typed if kind.is_some_and(Kind::takes_text) && typed.as_text().is_none() => Value::Text(text.into()),
        Value::Text(names) if key == "reads" => {
            let names = names.trim_start_matches('[').trim_end_matches(']').split(',');
            Value::List(names.map(|name| located(Value::Text(name.trim().into()))).collect())
        }
        typed => typed,
    })
}

fn set(mut table: &mut Value, path: &[&str], key_at: &Location, value: Located<Value>) -> Result<(), Diagnostic> {
    let (last, outer) = path.split_last().expect("a key has a part");
    for key in outer {
        table = &mut entry(table, key, key_at)?.value;
    }
    entry(table, last, key_at).map(|entry| *entry = value)
}

/// A table's entry, which is made an empty table if it is new.
fn entry<'a>(table: &'a mut Value, key: &str, at: &Location) -> Result<&'a mut Located<Value>, Diagnostic> {
    let Value::Table(entries) = table else {
        return Err(Diagnostic::error(
            at,
            format!("`{key}` is inside something that is not a table"),
            "set the whole value, as in factor=1,0.5,0.5",
        ));
    };
    let index = entries.iter().position(|(name, _)| name.value == key).unwrap_or_else(|| {
        entries.push((
            Located { value: key.into(), at: at.clone() },
            Located { value: Value::Table(Vec::new()), at: at.clone() },
        ));
        entries.len() - 1
    });
    Ok(&mut entries[index].1)
}
