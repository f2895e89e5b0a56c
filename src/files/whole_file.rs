//! Writes that leave a whole file or none.
//!
//! The data goes to a hidden file beside the output, which is then renamed. That file's name starts with a hash of the
//! output's, and it is locked while it is written, so a later run can tell what a killed one has left.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::close::confirm;
use super::identity::link_target;
use super::{Stream, is_stream};
use crate::error::contain;
use crate::{Error, Result};

const SUFFIX: &str = ".tmp";

/// The temporary files that exist now.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes a file whole or not at all, making missing folders, or else writes to a stream.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if is_stream(path) {
        let mut stream = Stream::open(path)?;
        return stream.write(write).and_then(|()| stream.close());
    }
    write_with(path, |file| Ok(write(file)?))
}

/// Makes a regular file whole or not at all. `write` may seek in it, and read it back.
pub fn write_with(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let mut replacement = Replacement::begin(path)?;
    let file = replacement.temporary.as_mut().expect("it is not committed").as_file_mut();
    write(file).map_err(|error| cannot_write(path, error.hint("check the path")))?;
    replacement.commit()
}

/// A hidden file that takes an output's place when it is committed, and is removed if it is dropped.
pub struct Replacement {
    path: PathBuf,
    /// A link stays a link: the file that it points to is what gets replaced.
    target: PathBuf,
    pub hidden: PathBuf,
    temporary: Option<NamedTempFile>,
}

impl Replacement {
    pub fn begin(path: &Path) -> Result<Self> {
        check_writable(path)?;
        let target = link_target(path);
        let temporary =
            create_beside(&target).map_err(|error| cannot_write(path, Error::from(error).hint("check the path")))?;
        Ok(Self { path: path.into(), target, hidden: temporary.path().into(), temporary: Some(temporary) })
    }

    pub fn commit(mut self) -> Result<()> {
        let temporary = self.temporary.take().expect("it is committed once");
        let replace = || {
            if let Ok(old) = self.target.metadata() {
                temporary.as_file().set_permissions(old.permissions())?;
            }
            confirm(temporary.as_file())?;
            temporary.persist(&self.target).map(drop).map_err(|failure| failure.error)
        };
        replace().map_err(|error| cannot_write(&self.path, Error::from(error).hint("check the path")))
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        self.temporary = None;
        temporaries().retain(|other| *other != self.hidden);
    }
}

fn cannot_write(path: &Path, error: Error) -> Error {
    error.context(format_args!("cannot write {}", path.display()))
}

/// Fails for a protected file. Renaming would replace it, since that asks only its folder for leave.
pub fn check_writable(path: &Path) -> Result<()> {
    let Some(metadata) = path.metadata().ok().filter(fs::Metadata::is_file) else { return Ok(()) };
    #[cfg(unix)]
    let is_denied = nix::unistd::access(path, nix::unistd::AccessFlags::W_OK) == Err(nix::Error::EACCES);
    #[cfg(not(unix))]
    let is_denied = false;
    // Root has access to everything, but a file that nobody may write is meant to stay.
    if is_denied || metadata.permissions().readonly() {
        let protected = Error::new("it is write-protected (read-only)");
        return Err(cannot_write(path, protected.hint("make it writable or remove it, or write to another name")));
    }
    Ok(())
}

fn create_beside(target: &Path) -> io::Result<NamedTempFile> {
    let (folder, prefix) = temporary_place(target);
    fs::create_dir_all(folder)?;
    let mut known = temporaries();
    // `create_new` gives the permissions of any new file, where tempfile's own would be private.
    let temporary =
        tempfile::Builder::new().prefix(&prefix).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
    // Without a lock, the worst is that another run to the same output removes the file, and this write fails.
    let _ = temporary.as_file().try_lock();
    known.push(temporary.path().into());
    Ok(temporary)
}

/// The folder of a target's temporary files, and how their names start.
fn temporary_place(target: &Path) -> (&Path, String) {
    let hash = xxhash_rust::xxh3::xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes());
    (target.parent().unwrap_or(target), format!(".postfx-{hash:016x}-"))
}

/// Removes the temporary files that killed runs have left for these outputs. Each folder is listed once.
pub fn remove_abandoned<'a>(outputs: impl IntoIterator<Item = &'a Path>) {
    let mut prefixes: HashMap<PathBuf, HashSet<String>> = HashMap::new();
    for target in outputs.into_iter().map(link_target) {
        let (folder, prefix) = temporary_place(&target);
        prefixes.entry(folder.into()).or_default().insert(prefix);
    }
    for (folder, prefixes) in prefixes {
        let is_ours =
            |name: &str| name.ends_with(SUFFIX) && name.rfind('-').is_some_and(|end| prefixes.contains(&name[..=end]));
        let list = || {
            let entries = fs::read_dir(folder)?.flatten();
            Ok(entries
                .filter(|entry| entry.file_name().to_str().is_some_and(is_ours))
                .map(|entry| entry.path())
                .collect())
        };
        // A folder that cannot be listed may still take files. Listing panics if the folder fails to close.
        for path in contain::<Vec<_>>(list).unwrap_or_default() {
            let is_in_use =
                File::open(&path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)));
            if !is_in_use {
                // One that cannot be removed does this run no harm.
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Removes the files that are being written and lets no more begin, so that the process can exit cleanly.
pub fn stop_writing() {
    let known = temporaries();
    known.iter().for_each(|path| drop(fs::remove_file(path)));
    std::mem::forget(known);
}
