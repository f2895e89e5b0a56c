//! The source can be read from the bottom up: modules lie in the order that docs/architecture.md gives, and no files
//! import each other in a ring.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::repository;

/// The text of each file without its comments and tests, by its path of modules.
type Sources = BTreeMap<Vec<String>, String>;

fn sources() -> Sources {
    let files = glob::glob(repository("src/**/*.rs").to_str().unwrap()).unwrap().map(Result::unwrap);
    let source = |file: std::path::PathBuf| {
        let name = file.strip_prefix(repository("src")).unwrap().with_extension("");
        let path = name.iter().map(|part| part.to_str().unwrap().into()).filter(|part| part != "mod" && part != "lib");
        let text = std::fs::read_to_string(&file).unwrap();
        let lines =
            text.lines().take_while(|line| *line != "#[cfg(test)]").filter(|line| !line.trim().starts_with("//"));
        (path.collect(), lines.collect::<Vec<_>>().join(" "))
    };
    files.map(source).collect()
}

/// Every path in a text, with `a::{b, c}` as two.
fn paths(text: &str) -> Vec<Vec<&str>> {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let mut found: Vec<Vec<&str>> = text.split(|c| !is_in_path(c)).map(|path| path.split("::").collect()).collect();
    for (start, _) in text.match_indices("::{") {
        let stem = text[..start].rsplit(|c| !is_in_path(c)).next().unwrap();
        let names = text[start + 3..].split('}').next().unwrap().split(',');
        found.extend(names.map(|name| stem.split("::").chain(name.trim().split("::")).collect()));
    }
    found.retain(|path| path.len() > 1 && !path.contains(&""));
    found
}

/// The file that defines what `path` names in `module`, through any re-exports.
fn definer(sources: &Sources, mut module: Vec<String>, path: &[&str]) -> Vec<String> {
    for &name in path {
        let child = [&module[..], &[name.into()]].concat();
        match name {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            _ if sources.contains_key(&child) => module = child,
            _ => {
                let exports = sources[&module].split("pub use ").skip(1).map(|rest| rest.split(';').next().unwrap());
                let export = exports.flat_map(paths).find(|export| export.last() == Some(&name));
                return export.map_or(module.clone(), |export| definer(sources, module, &export));
            }
        }
    }
    module
}

/// For each file of the library, the others that it names something of.
fn imports() -> BTreeMap<Vec<String>, BTreeSet<Vec<String>>> {
    let sources = sources();
    let of = |(module, text): (&Vec<String>, &String)| {
        let is_ours = |first: &str| {
            ["crate", "super"].contains(&first) || sources.contains_key(&[&module[..], &[first.into()]].concat())
        };
        let statements = text.split(';').filter(|statement| !statement.trim().starts_with("pub use "));
        let named = statements.flat_map(paths).filter(|path| is_ours(path[0]));
        let files = named.map(|path| definer(&sources, module.clone(), &path)).filter(|file| file != module);
        (module.clone(), files.collect())
    };
    sources.iter().filter(|(module, _)| module.first().is_some_and(|top| top != "main")).map(of).collect()
}

#[test]
fn modules_import_only_those_below_them_in_the_architecture() {
    let architecture = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows = architecture.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1));
    let modules: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let place = |file: &[String]| {
        modules.iter().position(|module| *module == file[0]).unwrap_or_else(|| panic!("{file:?} is not in the table"))
    };
    let upward: Vec<_> = imports()
        .into_iter()
        .flat_map(|(file, others)| others.into_iter().map(move |other| (file.clone(), other)))
        .filter(|(file, other)| !other.is_empty() && place(other) < place(file))
        .collect();
    assert!(upward.is_empty(), "{upward:?}");
}

#[test]
fn no_files_import_each_other_in_a_ring() {
    let mut left = imports();
    assert!(left[&vec!["plan".to_string(), "build".into()]].contains(&vec!["graph".to_string(), "builder".into()]));
    // A file is in no ring if it imports none of those that are left, or none of them imports it.
    while let Some(loose) = left.iter().find(|(file, others)| {
        others.iter().all(|other| !left.contains_key(other)) || left.values().all(|others| !others.contains(*file))
    }) {
        left.remove(&loose.0.clone());
    }
    let among = |others: &BTreeSet<Vec<String>>| {
        others.iter().filter(|other| left.contains_key(*other)).map(|other| other.join("/")).collect::<Vec<_>>()
    };
    let rings: Vec<_> =
        left.iter().map(|(file, others)| format!("{} -> {:?}", file.join("/"), among(others))).collect();
    assert!(rings.is_empty(), "{}", rings.join("\n"));
}
