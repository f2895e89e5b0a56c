//! The one error type: what went wrong, and what to do about it.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// The result of anything in postfx that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the way out where one is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    hint: Option<String>,
}

impl Error {
    /// An error that states its cause.
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), hint: None }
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
        let hint = match error.kind() {
            UnexpectedEof => return Self::new("the file is cut short"),
            NotFound => "check the path",
            PermissionDenied | ReadOnlyFilesystem => "check the permissions of the file and its folder",
            IsADirectory => "name a file, not a folder",
            StorageFull | QuotaExceeded | FileTooLarge => "make room, or write somewhere else",
            _ => return Self::new(error),
        };
        Self::new(error).hint(hint)
    }
}

/// Runs code that may panic on a damaged file or a lost device, and returns the panic as an error.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::new(panic_text(&*payload))))
}

fn panic_text(payload: &dyn Any) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    format!("internal fault ({})", text.unwrap_or("no details"))
}
