//! Tells whether two paths lead to one file.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// The device and inode of a file that exists. They are the same through any link, mount or descriptor.
#[cfg(unix)]
pub fn inode(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
pub fn inode(_: &Path) -> Option<(u64, u64)> {
    None
}

/// The path itself, and then what each symbolic link at its end points to.
pub fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(Path::new(".").join(path)), target).take(MAX_LINKS)
}

/// The path that writing to `path` would make or replace.
pub fn link_target(path: &Path) -> PathBuf {
    links(path).last().expect("the path itself comes first")
}

/// One path for each file, whether or not it exists yet.
pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| as_far_as_it_exists(&link_target(path)))
}

fn as_far_as_it_exists(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut parts = path.components();
        let Some(last) = parts.next_back() else { return PathBuf::new() };
        let mut resolved = as_far_as_it_exists(parts.as_path());
        match last {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}
