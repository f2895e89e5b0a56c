//! Outputs that are not regular files: standard output, other open descriptors, named pipes and devices.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::close::confirm;
use super::identity::{inode, links};
use crate::{Error, Result};

/// Whether a path is `-`, which stands for standard input or output.
pub fn is_pipe(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether a path can only be written from start to end, and never replaced.
pub fn is_stream(path: &Path) -> bool {
    let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    is_pipe(path) || is_special || links(path).any(|link| is_descriptor(&link))
}

/// Whether a path is one such as /dev/fd/3, which leads to whatever the shell has opened.
fn is_descriptor(path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
    folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd")
}

/// Whether a path is the null device, which takes anything in any order.
pub fn is_discarded(path: &Path) -> bool {
    is_same_stream(path, "/dev/null")
}

/// Whether what is written to a path comes out on standard output.
pub fn is_stdout(path: &Path) -> bool {
    is_pipe(path) || is_same_stream(path, "/dev/stdout") && !is_discarded(path)
}

/// Whether what is written to a path comes out on standard error.
pub fn is_stderr(path: &Path) -> bool {
    is_same_stream(path, "/dev/stderr") && !is_discarded(path)
}

fn is_same_stream(path: &Path, stream: &str) -> bool {
    inode(path).is_some_and(|own| Some(own) == inode(stream.as_ref())) && is_stream(path)
}

/// An open stream. A reader that goes away is no error: it has had enough.
pub struct Stream {
    path: PathBuf,
    /// `None` for standard output, which cannot always be opened by name.
    file: Option<File>,
    pub is_reader_gone: bool,
}

impl Stream {
    /// Opening a named pipe waits for its reader.
    pub fn open(path: &Path) -> Result<Self> {
        let file = (!is_stdout(path)).then(|| OpenOptions::new().append(true).open(path)).transpose();
        Ok(Self { file: file.map_err(|error| failed(path, error))?, path: path.into(), is_reader_gone: false })
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let output: &mut dyn Write = match &mut self.file {
            Some(file) => file,
            None => &mut io::stdout().lock(),
        };
        match write(output).and_then(|()| output.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_reader_gone = true,
            written => written.map_err(|error| failed(&self.path, error))?,
        }
        Ok(())
    }

    /// Fails if the stream leads to a file whose data was not accepted.
    pub fn close(self) -> Result<()> {
        let closed = self.file.map_or_else(|| confirm(&io::stdout()), |file| confirm(&file));
        closed.map_err(|error| failed(&self.path, error))
    }
}

fn failed(path: &Path, error: io::Error) -> Error {
    let name = if is_pipe(path) { "to standard output".into() } else { path.display().to_string() };
    Error::from(error).context(format_args!("cannot write {name}"))
}
