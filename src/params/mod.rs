//! Parameters. Each is declared once; parsing, errors, `--set`, the manual and the JSON Schema all come from that.

mod kind;
mod value;

use std::path::{Path, PathBuf};

pub use kind::{Kind, names};
pub use value::{Entry, Value};

use crate::diagnostic::{Diagnostic, Located, Location};
use crate::image::Size;
use crate::{Error, presets, text, text_file};

/// A key that a table of a chain may have.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    pub help: &'static str,
    /// As it would be typed after `--set`.
    pub default: Option<&'static str>,
    pub is_required: bool,
}

impl Param {
    /// A parameter that may be left out.
    pub const fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, kind, help, default: None, is_required: false }
    }

    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }
}

/// The checked values of one table, with defaults filled in.
///
/// A getter without `optional` in its name is for a parameter that has a default or is required.
#[derive(Clone, Debug)]
pub struct Params {
    values: Vec<(Param, Located<Value>)>,
    at: Location,
    /// False if a value was refused or is missing, in which case only the `optional` getters may be used.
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
            let checked = match (table.value.get(param.name), param.default) {
                (Some(given), _) => check_value(param, given).map(|()| given.clone()),
                (None, Some(default)) => Ok(Located { value: Value::typed(default, &table.at), at: table.at.clone() }),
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
                    params.is_whole = false;
                }
            }
        }
        params
    }

    pub fn get(&self, name: &str) -> Option<&Located<Value>> {
        self.values.iter().find(|(param, _)| param.name == name).map(|(_, value)| value)
    }

    fn value(&self, name: &str) -> &Value {
        &self.get(name).unwrap_or_else(|| panic!("`{name}` is not declared with a default")).value
    }

    /// Where a value was written, or else where its table was.
    pub fn at(&self, name: &str) -> &Location {
        self.get(name).map_or(&self.at, |value| &value.at)
    }

    pub fn error(&self, name: &str, error: Error) -> Diagnostic {
        Diagnostic::located(self.at(name), error)
    }

    pub fn optional_number(&self, name: &str) -> Option<f64> {
        self.get(name)?.value.as_number()
    }

    pub fn number(&self, name: &str) -> f64 {
        self.value(name).as_number().expect("it is declared as a number")
    }

    pub fn color(&self, name: &str) -> [f64; 3] {
        match self.value(name) {
            Value::List(items) => {
                std::array::from_fn(|channel| items[channel].value.as_number().expect("it was checked"))
            }
            _ => [self.number(name); 3],
        }
    }

    pub fn optional_hex_color(&self, name: &str) -> Option<[f64; 3]> {
        kind::hex_color(self.optional_text(name)?)
    }

    pub fn flag(&self, name: &str) -> bool {
        matches!(self.get(name), Some(Located { value: Value::Flag(true), .. }))
    }

    pub fn optional_text(&self, name: &str) -> Option<&str> {
        self.get(name)?.value.as_text()
    }

    pub fn text(&self, name: &str) -> &str {
        self.value(name).as_text().expect("it is declared as text")
    }

    pub fn optional_choice<T: Copy>(&self, name: &str, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(choice, _)| Some(*choice) == self.optional_text(name)).map(|(_, value)| *value)
    }

    pub fn choice<T: Copy>(&self, name: &str, table: &[(&str, T)]) -> T {
        self.optional_choice(name, table).expect("it is declared with this table and a default")
    }

    pub fn optional_size(&self, name: &str) -> Option<Size> {
        kind::size_of(&self.get(name)?.value)
    }

    pub fn optional_names(&self, name: &str) -> Option<Vec<Located<String>>> {
        let given = self.get(name)?;
        let items = if let Value::List(items) = &given.value { items } else { std::slice::from_ref(given) };
        items.iter().map(|item| Some(Located { value: item.value.as_text()?.into(), at: item.at.clone() })).collect()
    }

    /// A path, from the folder of the file that it was written in. A built-in chain's files have none.
    pub fn optional_path(&self, name: &str) -> Option<PathBuf> {
        path_of(self.get(name)?)
    }

    /// The text of a required file, and a location that covers it.
    pub fn read(&self, name: &str, limit: u64) -> Result<(String, Location), Diagnostic> {
        let (shown, text) = match self.optional_path(name) {
            Some(path) => (
                path.display().to_string(),
                text_file::read(&path, limit).map_err(|error| self.error(name, error.in_file(&path)))?,
            ),
            None => (self.text(name).into(), presets::file(self.text(name)).expect("it was checked").into()),
        };
        let whole = Location::of(shown, &text, None);
        Ok((text, whole))
    }

    /// All values in one spelling. Paths are left out: what counts is what is in the files.
    pub fn canonical(&self) -> String {
        let counted = self.values.iter().filter(|(param, _)| !matches!(param.name, "file" | "config"));
        counted.map(|(param, value)| format!("{} = {}\n", param.name, value.value)).collect()
    }
}

fn path_of(given: &Located<Value>) -> Option<PathBuf> {
    Some(given.at.folder()?.join(given.value.as_text()?))
}

fn check_value(param: &Param, given: &Located<Value>) -> Result<(), Diagnostic> {
    param.kind.check(param.name, &given.value).map_err(|error| Diagnostic::located(&given.at, error))?;
    match (param.kind, path_of(given)) {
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
