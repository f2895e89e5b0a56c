//! `--set PASS.KEY=VALUE`, applied to the document before it is checked, so that it gets the same errors.

use std::path::Path;
use std::str::FromStr;

use super::document;
use super::keys::{EncodeKeys, InputKeys, OutputKeys, PassKeys, TopKeys};
use crate::diagnostic::{Diagnostic, Located, Location};
use crate::params::{Param, Value};
use crate::{Error, effects, text};

/// A value that replaces one in a chain, written `PASS.KEY=VALUE` or `encode.KEY=VALUE`.
#[derive(Clone, Debug)]
pub struct Override {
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
    pub(super) fn apply(&self, document: &mut Value) -> Result<(), Diagnostic> {
        let line = Location::of(self.origin, &format!("{}={}", self.key, self.value), Some(Path::new("")));
        let (key_at, value_at) = (line.at(0..self.key.len()), line.at(self.key.len() + 1..usize::MAX));
        let (pass, path, declared) = self.target(document).map_err(|error| Diagnostic::located(&key_at, error))?;
        // `view=2.0` and `file=1,2` are text if text is what the key takes.
        let wants_text = declared.iter().any(|param| Some(&param.name) == path.last() && param.kind.takes_text());
        let value = match Value::typed(&self.value, &value_at) {
            typed if wants_text && typed.as_text().is_none() => Value::Text(self.value.clone()),
            typed => typed,
        };

        let mut place = document;
        if let Some(index) = pass {
            let Value::List(passes) = entry(place, "pass", &key_at).map(|entry| &mut entry.value)? else {
                unreachable!("the pass was found")
            };
            place = &mut passes[index].value;
        }
        let (last, tables) = path.split_last().expect("a key has a part");
        for table in tables {
            place = &mut entry(place, table, &key_at)?.value;
        }
        *entry(place, last, &key_at)? = Located { value, at: value_at };
        Ok(())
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
