//! Refuses writes that would destroy an input, or each other.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::identity::{canonical, inode};
use super::{is_discarded, is_pipe};
use crate::{Error, Result};

/// Fails if a file to be written, each with the input that it is made from, is also read, or is written twice.
pub fn refuse_harm<'a>(
    read: impl IntoIterator<Item = PathBuf>,
    written: impl IntoIterator<Item = (&'a Path, Option<&'a Path>)>,
) -> Result<()> {
    let (mut read_paths, mut read_inodes) = (HashSet::new(), HashSet::new());
    for path in read {
        let path = if is_pipe(&path) { "/dev/stdin".into() } else { path };
        // One socket or terminal may be both standard input and output.
        if path.is_file() || !path.exists() {
            read_inodes.extend(inode(&path));
            read_paths.insert(canonical(&path));
        }
    }
    let mut makers: HashMap<PathBuf, Option<&Path>> = HashMap::new();
    for (name, maker) in written {
        let path = if is_pipe(name) { Path::new("/dev/stdout") } else { name };
        let resolved = canonical(path);
        if read_paths.contains(&resolved) || inode(path).is_some_and(|inode| read_inodes.contains(&inode)) {
            return Err(Error::new("this is an input, and would be overwritten")
                .hint("write to another name or folder")
                .in_file(name));
        }
        // The usual file systems of macOS and Windows ignore case.
        let ignores_case = cfg!(any(target_os = "macos", windows));
        let resolved = if ignores_case { resolved.to_string_lossy().to_lowercase().into() } else { resolved };
        if let Some(first) = makers.insert(resolved, maker).filter(|_| !is_discarded(path)) {
            return Err(written_twice(first, maker).in_file(name));
        }
    }
    Ok(())
}

fn written_twice(first: Option<&Path>, second: Option<&Path>) -> Error {
    match first.zip(second).filter(|(first, second)| first != second) {
        Some((first, second)) => Error::new(format!(
            "both {} and {} would be written to this same output",
            first.display(),
            second.display()
        ))
        .hint("put #### or {stem} in the output's name, so that each input has its own"),
        None => Error::new("this would be written twice").hint("give each input once, and each output its own name"),
    }
}
