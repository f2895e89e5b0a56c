//! The one error type: what went wrong, and what to do about it.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// The result of anything in postfx that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of thing went wrong, for callers that act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, a chain or a request cannot be used as it is.
    Invalid,
    /// A file is sound, but of a kind that postfx does not read.
    Unsupported,
    /// Something is past a stated limit.
    OverLimit,
    /// A GPU could not be started, or failed.
    Device,
    /// The system could not read or write a file.
    Io,
    /// A file was rewritten while it was being read. Trying again may work.
    Changed,
    /// Memory ran out.
    OutOfMemory,
    /// The run was stopped first.
    Stopped,
    /// It is a bug in postfx, or in a library that it uses.
    Internal,
}

/// A failure, with the way out where one is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

impl Error {
    /// An error that states its cause.
    pub fn new(message: impl ToString) -> Self {
        Self::of_kind(ErrorKind::Invalid, message)
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), hint: None }
    }

    pub(crate) fn out_of_memory(what: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::OutOfMemory, format!("out of memory for {what}"))
            .hint("raise the memory limit, or use a smaller image")
    }

    pub(crate) fn stopped() -> Self {
        Self::of_kind(ErrorKind::Stopped, "the run was stopped before this frame was written")
    }

    /// For a file that was rewritten while it was being read.
    pub(crate) fn changed() -> Self {
        Self::of_kind(ErrorKind::Changed, "the file changed while it was being read")
            .hint("run again once it has been written")
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Says what to do next, unless the code nearer to the fault already has.
    #[must_use]
    pub fn hint(mut self, hint: impl ToString) -> Self {
        self.hint.get_or_insert_with(|| hint.to_string());
        self
    }

    /// Says what was being done.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    /// Names the file at fault.
    #[must_use]
    pub fn in_file(self, path: &Path) -> Self {
        self.context(path.display())
    }

    /// The cause, without the hint.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The way out.
    pub fn advice(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        let error = match error.downcast::<Self>() {
            Ok(own) => return own,
            Err(error) => error,
        };
        let hint = match error.kind() {
            OutOfMemory => return Self::out_of_memory("a buffer"),
            UnexpectedEof => return Self::new("the file is cut short"),
            NotFound => "check the path",
            PermissionDenied | ReadOnlyFilesystem => "check the permissions of the file and its folder",
            IsADirectory => "name a file, not a folder",
            StorageFull | QuotaExceeded | FileTooLarge => "make room, or write somewhere else",
            InvalidData | InvalidInput => return Self::new(error),
            _ => return Self::of_kind(ErrorKind::Io, error),
        };
        Self::of_kind(ErrorKind::Io, error).hint(hint)
    }
}

/// Runs code that may panic, and returns the panic as an error, so that it costs only the frame at hand.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(fault(&*payload)))
}

fn fault(panic: &dyn Any) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::of_kind(ErrorKind::Internal, format!("internal fault ({})", text.unwrap_or("no details")))
        .hint("this is a bug in postfx: please report it, with the command and its files")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_our_fault_whatever_hint_follows() {
        let error = contain::<()>(|| panic!("index 9")).unwrap_err().hint("the file is damaged");
        assert_eq!((error.kind(), error.message()), (ErrorKind::Internal, "internal fault (index 9)"));
        assert!(error.advice().is_some_and(|advice| advice.contains("bug in postfx")));
    }
}
