//! Writes that leave a whole file or none.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use crate::{Error, Result};

const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Held for reading while a temporary file exists.
static WRITING: RwLock<()> = RwLock::new(());

/// Writes beside `path` and then renames, making missing folders.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, write).map_err(|error| {
        Error::from(error).hint("check the path").context(format_args!("cannot write {}", path.display()))
    })
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let is_open_already = DESCRIPTORS.iter().any(|start| path.starts_with(start));
    if is_open_already || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // Renaming would destroy a device, a named pipe or the log that the shell has redirected us to.
        return write(&mut fs::OpenOptions::new().append(true).open(path)?);
    }
    // A link stays a link: the file that it points to is what gets replaced.
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let links = std::iter::successors(Some(std::path::absolute(path)?), target);
    let path = links.take(MAX_LINKS).last().expect("the path itself comes first");
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;

    let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
    // `create_new` gives the permissions of any new file, where tempfile's own would be private.
    let mut temporary = tempfile::Builder::new()
        .prefix(".postfx-")
        .suffix(".tmp")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    let mut buffered = BufWriter::with_capacity(1 << 16, temporary.as_file_mut());
    write(&mut buffered)?;
    buffered.into_inner()?;
    temporary.persist(&path)?;
    Ok(())
}

/// Waits for the writes under way and lets no more begin, so that the process can exit without leaving temporary files.
pub fn stop_writing() {
    std::mem::forget(WRITING.write());
}
