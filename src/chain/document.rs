//! A chain file as plain TOML, before any of it is checked.

use std::path::PathBuf;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::diagnostic::{Diagnostic, Located, Location};
use crate::params::Value;

/// Past this many syntax errors, the file is not TOML at all.
const MAX_SYNTAX_ERRORS: usize = 10;

pub fn parse(text: &str, whole: &Location) -> Result<Located<Value>, Vec<Diagnostic>> {
    let (table, mut errors) = DeTable::parse_recoverable(text);
    if errors.is_empty() {
        return Ok(Value::from_toml(&Spanned::new(0..0, DeValue::Table(table.into_inner())), whole));
    }
    errors.sort_by_key(|error| error.span().map(|span| span.start));
    let mut last_line_end = None;
    let first_on_its_line = |error: &toml::de::Error| {
        let span = error.span().unwrap_or(0..0);
        let start = text.floor_char_boundary(span.start);
        if last_line_end.is_some_and(|end| start <= end) {
            return None;
        }
        let line = text[..start].rfind('\n').map_or(0, |end| end + 1)
            ..text[start..].find('\n').map_or(text.len(), |len| start + len);
        last_line_end = Some(line.end);
        Some(Diagnostic::error(&whole.at(span), error.message(), syntax_hint(&text[line], error.message())))
    };
    Err(errors.iter().filter_map(first_on_its_line).take(MAX_SYNTAX_ERRORS).collect())
}

/// The likeliest cause, going by what people type.
fn syntax_hint(line: &str, message: &str) -> &'static str {
    let has_decimal_comma = line
        .as_bytes()
        .windows(3)
        .any(|three| three[0].is_ascii_digit() && three[1] == b',' && three[2].is_ascii_digit());
    match () {
        () if message.contains("duplicate") => {
            "give each key once; each pass starts with `[[pass]]`, in double brackets"
        }
        () if line.contains(['“', '”', '‘', '’']) => "use straight quotes: \"like this\"",
        () if line.contains(['\u{a0}', '\u{202f}', '\u{3000}', '\u{200b}', '\u{feff}']) => {
            "this line has an invisible or non-breaking space; type it again"
        }
        () if line.contains('\\') => "put a path with backslashes in single quotes, or use forward slashes",
        () if has_decimal_comma && !line.contains('[') => "write decimals with a point: 0.5",
        () => "chains are TOML: `key = value`, with text in quotes and a digit on both sides of a decimal point",
    }
}

/// The tables of the passes, whatever else is wrong with them.
pub fn passes(document: &Value) -> &[Located<Value>] {
    if let Some(Located { value: Value::List(passes), .. }) = document.get("pass") { passes } else { &[] }
}

fn text<'a>(pass: &'a Located<Value>, key: &str) -> Option<&'a str> {
    pass.value.get(key)?.value.as_text()
}

pub fn effect_name(pass: &Located<Value>) -> Option<&str> {
    text(pass, "effect")
}

/// The name of each pass: its own, else its effect's, numbered if that is taken.
pub fn pass_names(document: &Value) -> Vec<String> {
    let mut taken: Vec<String> =
        passes(document).iter().filter_map(|pass| text(pass, "name")).map(Into::into).collect();
    let name =
        |pass| text(pass, "name").map_or_else(|| claim(effect_name(pass).unwrap_or("pass"), &mut taken), Into::into);
    passes(document).iter().map(name).collect()
}

/// `name`, or `name_2` and so on, whichever is free first.
pub fn claim(name: &str, taken: &mut Vec<String>) -> String {
    let free = crate::text::unused(name, |candidate| taken.iter().any(|taken| taken == candidate));
    taken.push(free.clone());
    free
}

/// Every file that the chain names, whether or not it exists.
pub fn files(document: &Value) -> Vec<PathBuf> {
    let inputs = document.get("inputs").into_iter().flat_map(|inputs| inputs.value.entries()).map(|(_, input)| input);
    let paths = passes(document)
        .iter()
        .chain(inputs)
        .flat_map(|table| ["file", "config"].map(|key| table.value.get(key)))
        .flatten();
    paths.filter_map(|path| Some(path.at.folder()?.join(path.value.as_text()?))).collect()
}
