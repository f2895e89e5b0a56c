//! Wording for messages.

use crate::{Error, Result};

/// A hint for an unknown name: the nearest valid one if any is near, and all of them.
pub fn suggest<S: AsRef<str>>(wrong: &str, valid: impl IntoIterator<Item = S>) -> String {
    let valid: Vec<S> = valid.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, &name.to_lowercase());
    let nearest = valid.iter().map(S::as_ref).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        None => "there are none to choose from".into(),
        Some(name) if likeness(name) > 0.75 => format!("did you mean `{name}`? The choices are {}", list(&valid)),
        Some(_) => format!("the choices are {}", list(&valid)),
    }
}

/// Names in backquotes, separated by commas.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

/// Looks a name up in a table, or says which names there are.
pub fn choose<T: Copy>(what: &str, name: &str, table: &[(&str, T)]) -> Result<T> {
    let found = table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| {
        Error::new(format!("unknown {what} `{name}`")).hint(suggest(name, table.iter().map(|(known, _)| known)))
    })
}

/// `name`, or `name_2` and so on, whichever is free first.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.into()].into_iter().chain(numbered).find(|candidate| !is_taken(candidate)).expect("the numbers never end")
}

/// A count and its noun, as in "1 pass" and "2 passes".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// Spells out control characters, so that a name cannot steer the terminal or start a new line.
pub fn printable(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
