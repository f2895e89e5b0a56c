//! Finds the files that a glob matches. The glob crate's own search passes over names that are not UTF-8.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

/// As in a shell, a hidden name matches only a part that itself starts with a dot.
const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// The files that match, in no order. Folders are left out.
pub fn matches(glob: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    search(PathBuf::new(), &glob.iter().collect::<Vec<_>>(), &mut found);
    found
}

fn search(path: PathBuf, parts: &[&OsStr], found: &mut Vec<PathBuf>) {
    let Some((part, rest)) = parts.split_first() else {
        return found.extend((path.symlink_metadata().is_ok() && !path.is_dir()).then_some(path));
    };
    let (text, literal) = (part.to_string_lossy(), path.join(part));
    // In `shot [v2]/*.exr`, the brackets are part of a name.
    if !text.contains(['*', '?', '[']) || literal.exists() {
        return search(literal, rest, found);
    }
    let entries = std::fs::read_dir(Path::new(".").join(&path)).into_iter().flatten().flatten();
    let names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    let matching = |text: &str| -> Vec<PathBuf> {
        let Ok(pattern) = Pattern::new(text) else { return Vec::new() };
        let names = names.iter().filter(|name| pattern.matches_with(&name.to_string_lossy(), OPTIONS));
        names.map(|name| path.join(name)).collect()
    };
    if text == "**" {
        // Links are not followed, since they may form a ring.
        let folders = matching("*").into_iter().filter(|inner| inner.is_dir() && !inner.is_symlink());
        folders.for_each(|folder| search(folder, parts, found));
        return search(path, rest, found);
    }
    let matched = Some(matching(&text)).filter(|paths| !paths.is_empty());
    matched
        .unwrap_or_else(|| matching(&text.replace('[', "[[]")))
        .into_iter()
        .for_each(|inner| search(inner, rest, found));
}
