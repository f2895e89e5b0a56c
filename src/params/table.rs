//! A table of a chain, checked against its declarations.

use std::path::Path;

use super::kind::Kind;
use super::param::Param;
use super::value::Value;
use crate::diagnostic::{Diagnostic, Located, Location};
use crate::{Error, text};

/// The checked values of one table, with defaults filled in.
#[derive(Clone, Debug)]
pub struct Params {
    values: Vec<(Param, Located<Value>)>,
    at: Location,
    /// False if a value is missing, or was refused and its default stands in for it.
    pub is_whole: bool,
}

impl Params {
    /// Checks `table`, which `owner` names in messages, and reports all that is wrong with it.
    pub fn check(declared: &[Param], table: &Located<Value>, owner: &str, problems: &mut Vec<Diagnostic>) -> Self {
        let mut params = Self { values: Vec::new(), at: table.at.clone(), is_whole: true };
        for (key, _) in
            table.value.entries().iter().filter(|(key, _)| declared.iter().all(|param| param.name != key.value))
        {
            let hint = text::suggest(&key.value, declared.iter().map(|param| param.name));
            problems.push(Diagnostic::error(&key.at, format!("unknown key `{}` in {owner}", key.value), hint));
        }
        for param in declared {
            let default =
                param.default.map(|text| Located { value: Value::typed(text, &table.at), at: table.at.clone() });
            let checked = match (table.value.get(param.name), default.clone()) {
                (Some(given), _) => check_value(param, given).map(|()| given.clone()),
                (None, Some(default)) => Ok(default),
                (None, None) if param.is_required => Err(Diagnostic::error(
                    &table.at,
                    format!("{owner} needs `{}`", param.name),
                    format!("give {}", param.kind),
                )),
                (None, None) => continue,
            };
            match checked {
                Ok(value) => params.values.push((*param, value)),
                Err(problem) => {
                    problems.push(problem);
                    params.values.extend(default.map(|default| (*param, default)));
                    params.is_whole = false;
                }
            }
        }
        params
    }

    pub fn get(&self, name: &str) -> Option<&Located<Value>> {
        self.values.iter().find(|(param, _)| param.name == name).map(|(_, value)| value)
    }

    /// Where a value was written, or else where its table was.
    pub fn at(&self, name: &str) -> &Location {
        self.get(name).map_or(&self.at, |value| &value.at)
    }

    pub fn error(&self, name: &str, error: Error) -> Diagnostic {
        Diagnostic::located(self.at(name), error)
    }

    /// All values in one spelling. Paths are left out: what counts is what is in the files.
    pub fn canonical(&self) -> String {
        let counted = self.values.iter().filter(|(param, _)| {
            !matches!(param.name, "file" | "config" | "font" | "weights" | "vertex" | "packages" | "tables")
        });
        counted.map(|(param, value)| format!("{} = {}\n", param.name, value.value)).collect()
    }
}

fn check_value(param: &Param, given: &Located<Value>) -> Result<(), Diagnostic> {
    param.kind.check(param.name, &given.value).map_err(|error| Diagnostic::located(&given.at, error))?;
    match (param.kind, given.path()) {
        (Kind::File, Some(path)) if !path.is_file() => Err(missing_file(&given.at, &path)),
        _ => Ok(()),
    }
}

pub fn missing_file(at: &Location, path: &Path) -> Diagnostic {
    Diagnostic::error(
        at,
        format!("the file {} is missing", path.display()),
        "paths in a chain are relative to the chain file",
    )
}
