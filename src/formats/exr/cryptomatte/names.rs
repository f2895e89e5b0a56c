//! From the names that a chain gives to the IDs of a Cryptomatte.

use std::collections::BTreeMap;

use super::manifest::Cryptomatte;
use crate::{Error, Result, text};

/// The Cryptomatte that `layer` names, or else the one that knows the names, and their IDs in order.
pub fn choose(mut all: Vec<Cryptomatte>, layer: Option<&str>, names: &[String]) -> Result<(Cryptomatte, Vec<u32>)> {
    if all.is_empty() {
        return Err(Error::new("it has no Cryptomatte").hint("turn that pass on in the renderer"));
    }
    if let Some(layer) = layer {
        let hint = text::suggest(layer, all.iter().map(|own| &own.name));
        all.retain(|own| format!(".{}", own.name.to_lowercase()).ends_with(&format!(".{}", layer.to_lowercase())));
        if all.is_empty() {
            return Err(Error::new(format!("there is no Cryptomatte `{layer}`")).hint(hint));
        }
    }
    let known: Vec<String> =
        all.iter().filter_map(|own| own.manifest.as_ref().ok()?.as_ref()).flat_map(BTreeMap::keys).cloned().collect();
    let (mut fitting, mut failures) = (Vec::new(), Vec::new());
    for own in all {
        match ids(&own, names, &known) {
            Ok(ids) => fitting.push((own, ids)),
            Err(failure) => failures.push(failure),
        }
    }
    if fitting.len() > 1 {
        let hint = format!("choose one with `layer`: {}", text::list(fitting.iter().map(|(own, _)| &own.name)));
        return Err(Error::new("the matte's names fit several Cryptomattes").hint(hint));
    }
    fitting.pop().ok_or_else(|| {
        failures.into_iter().min_by_key(|(found, _)| std::cmp::Reverse(*found)).expect("there was one").1
    })
}

/// A failure comes with how many IDs were found before it.
fn ids(cryptomatte: &Cryptomatte, names: &[String], known: &[String]) -> Result<Vec<u32>, (usize, Error)> {
    let manifest = cryptomatte.manifest.as_ref().map_err(|error| (0, error.clone()))?.as_ref();
    let exact = |name: &str| manifest?.get(name).copied();
    // A name may itself hold a comma or a star.
    let listed = names
        .iter()
        .flat_map(|list| if exact(list).is_some() { vec![&**list] } else { list.split(',').map(str::trim).collect() });
    let mut ids = Vec::new();
    for name in listed.filter(|name| !name.is_empty()) {
        let found: Vec<u32> = match (exact(name), manifest) {
            (Some(id), _) => vec![id],
            (None, Some(manifest)) => {
                let pattern = pattern(name);
                manifest.iter().filter(|(own, _)| pattern.matches(own)).map(|(_, id)| *id).collect()
            }
            (None, None) if name.contains(['*', '?']) => {
                let error = Error::new(format!("`{name}` needs a manifest, and `{}` has none", cryptomatte.name));
                return Err((ids.len(), error.hint("give whole names")));
            }
            (None, None) => vec![hashed(name)],
        };
        if found.is_empty() {
            let error = Error::new(format!("the Cryptomatte `{}` has no `{name}`", cryptomatte.name));
            return Err((ids.len(), error.hint(text::suggest(name, known))));
        }
        ids.extend(found);
    }
    if ids.is_empty() {
        return Err((0, Error::new("the matte names no object").hint("`postfx info` lists the names")));
    }
    ids.sort_unstable();
    Ok(ids)
}

/// As in a shell, with a backslash before a character that is meant as itself.
fn pattern(name: &str) -> glob::Pattern {
    let (mut glob, mut characters) = (String::new(), name.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => glob += &glob::Pattern::escape(&characters.next().unwrap_or('\\').to_string()),
            '*' if glob.ends_with('*') => {}
            _ => glob.push(character),
        }
    }
    glob::Pattern::new(&glob).unwrap_or_default()
}

/// MurmurHash3, with one bit flipped where the float would be subnormal, infinite or NaN.
fn hashed(name: &str) -> u32 {
    let hash = murmur3::murmur3_32(&mut name.as_bytes(), 0).expect("a slice can be read");
    if matches!(hash >> 23 & 0xff, 0 | 0xff) { hash ^ 1 << 23 } else { hash }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_hash_as_blender_has_them() {
        assert_eq!(["Floor", "Suzanne", "Ball_near"].map(super::hashed), [0x6a2f_b16e, 0xcb43_2898, 0xa438_b056]);
    }
}
