//! TOML values that remember where they were written.

use std::fmt;
use std::path::PathBuf;

use toml::Spanned;
use toml::de::DeValue;

use crate::diagnostic::{Located, Location};

pub type Entry = (Located<String>, Located<Value>);

#[derive(Clone, Debug)]
pub enum Value {
    /// Integers too: they are accepted wherever a number is, and whole floats wherever an integer is.
    Number(f64),
    Flag(bool),
    Text(String),
    List(Vec<Located<Value>>),
    Table(Vec<Entry>),
}

impl Value {
    /// `file` is the text that the spans refer to.
    pub fn from_toml(value: &Spanned<DeValue>, file: &Location) -> Located<Self> {
        let converted = match value.get_ref() {
            DeValue::Integer(whole) => Self::Number(
                i128::from_str_radix(whole.as_str(), whole.radix()).map_or(f64::INFINITY, |whole| whole as f64),
            ),
            DeValue::Float(number) => Self::Number(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Boolean(flag) => Self::Flag(*flag),
            DeValue::String(text) => Self::Text(text.to_string()),
            DeValue::Datetime(date) => Self::Text(date.to_string()),
            DeValue::Array(items) => Self::List(items.iter().map(|item| Self::from_toml(item, file)).collect()),
            DeValue::Table(table) => {
                let key = |key: &Spanned<std::borrow::Cow<str>>| Located {
                    value: key.get_ref().to_string(),
                    at: file.at(key.span()),
                };
                Self::Table(table.iter().map(|(name, value)| (key(name), Self::from_toml(value, file))).collect())
            }
        };
        Located { value: converted, at: file.at(value.span()) }
    }

    /// Reads a value as it is typed in a shell: TOML, or `.5`, or `1,2,3`, or else text without its quotes.
    pub fn typed(text: &str, at: &Location) -> Self {
        let toml = |text: &str| DeValue::parse(text).ok().map(|value| Self::from_toml(&value, at).value.all_at(at));
        let number = |text: &str| text.trim().parse().ok().map(Self::Number);
        let numbers = || {
            text.split(',')
                .map(|piece| Some(Located { value: number(piece)?, at: at.clone() }))
                .collect::<Option<_>>()
                .map(Self::List)
        };
        toml(text).or_else(|| number(text)).or_else(numbers).unwrap_or_else(|| Self::Text(text.into()))
    }

    fn all_at(self, at: &Location) -> Self {
        let moved = |item: Located<Self>| Located { value: item.value.all_at(at), at: at.clone() };
        match self {
            Self::List(items) => Self::List(items.into_iter().map(moved).collect()),
            Self::Table(entries) => Self::Table(
                entries.into_iter().map(|(key, value)| (Located { at: at.clone(), ..key }, moved(value))).collect(),
            ),
            scalar => scalar,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The entries of a table; anything else has none.
    pub fn entries(&self) -> &[Entry] {
        if let Self::Table(entries) = self { entries } else { &[] }
    }

    /// The values in a table or a list, or else this one.
    pub fn items(&self) -> Vec<&Self> {
        match self {
            Self::Table(entries) => entries.iter().map(|(_, item)| &item.value).collect(),
            Self::List(items) => items.iter().map(|item| &item.value).collect(),
            one => vec![one],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Located<Self>> {
        self.entries().iter().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }

    /// What sort of value this is, for messages.
    pub fn sort(&self) -> String {
        match self {
            Self::Number(_) => "a number".into(),
            Self::Flag(flag) => format!("`{flag}`"),
            Self::Text(_) => "text".into(),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Table(_) => "a table".into(),
        }
    }
}

/// One spelling for each value, whatever its formatting or the order of its keys.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(items) => {
                write!(f, "[{}]", items.iter().map(|item| item.value.to_string()).collect::<Vec<_>>().join(", "))
            }
            Self::Table(entries) => {
                let mut entries: Vec<_> =
                    entries.iter().map(|(key, value)| format!("{:?} = {}", key.value, value.value)).collect();
                entries.sort();
                write!(f, "{{ {} }}", entries.join(", "))
            }
        }
    }
}

impl Located<Value> {
    /// What a value that may be given for each of several things says of one, by its name or its place.
    pub fn for_one(&self, name: &str, place: usize) -> Option<&Self> {
        match &self.value {
            Value::Table(_) => self.value.get(name),
            Value::List(items) => items.get(place),
            _ => Some(self),
        }
    }

    /// A path, from the folder of the file that it was written in. A built-in chain's files have none.
    pub fn path(&self) -> Option<PathBuf> {
        Some(self.at.folder()?.join(self.value.as_text()?))
    }
}
