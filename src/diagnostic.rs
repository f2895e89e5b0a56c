//! Errors and warnings that point into a user's file.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term::{self, termcolor};
use serde::{Serialize, Serializer};

use crate::Error;
use crate::text::printable;

/// A stretch of a named text.
#[derive(Clone, Debug)]
pub struct Location {
    file: Arc<SimpleFile<String, String>>,
    span: Range<usize>,
    /// What paths written in the text are relative to. A built-in text has none.
    folder: Option<Arc<Path>>,
}

impl Location {
    /// The whole of a text.
    pub fn of(name: impl ToString, text: &str, folder: Option<&Path>) -> Self {
        // The text is only shown, so control characters give way to as many harmless bytes.
        let shown = |c: char| match c {
            '\r' => " ".into(),
            _ if c.is_control() && c != '\n' && c != '\t' => "?".repeat(c.len_utf8()),
            _ => c.to_string(),
        };
        let shown = if text.chars().any(|c| c.is_control() && c != '\n') {
            text.chars().map(shown).collect()
        } else {
            text.into()
        };
        Self {
            file: Arc::new(SimpleFile::new(printable(&name.to_string()), shown)),
            span: 0..text.len(),
            folder: folder.map(Into::into),
        }
    }

    /// Another stretch of the same text.
    pub fn at(&self, span: Range<usize>) -> Self {
        let boundary = |offset| self.file.source().floor_char_boundary(offset);
        Self { span: boundary(span.start)..boundary(span.end), ..self.clone() }
    }

    /// The stretch itself.
    pub fn text(&self) -> &str {
        &self.file.source()[self.span.clone()]
    }

    /// A part of the stretch, measured from its start.
    pub fn within(&self, part: Range<usize>) -> Self {
        self.at(self.span.start + part.start..self.span.start + part.end)
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    fn line_and_column(&self, offset: usize) -> (usize, usize) {
        self.file.location((), offset).map_or((1, 1), |place| (place.line_number, place.column_number))
    }

    pub fn line(&self) -> usize {
        self.line_and_column(self.span.start).0
    }
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub at: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}

/// One thing wrong with a chain or a file that it names.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    severity: Severity,
    error: Error,
    at: Location,
}

impl Diagnostic {
    pub(crate) fn error(at: &Location, message: impl ToString, hint: impl ToString) -> Self {
        Self::located(at, Error::new(message).hint(hint))
    }

    pub(crate) fn warning(at: &Location, message: impl ToString, hint: impl ToString) -> Self {
        Self { severity: Severity::Warning, ..Self::error(at, message, hint) }
    }

    pub(crate) fn located(at: &Location, error: Error) -> Self {
        Self { severity: Severity::Error, error, at: at.clone() }
    }

    /// Whether this stops the chain from running; otherwise it is a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        self.error.message()
    }

    /// The file that it points into, if that is one on disk.
    pub(crate) fn file(&self) -> Option<PathBuf> {
        Some(PathBuf::from(self.at.file.name())).filter(|path| path.is_file())
    }

    /// Orders diagnostics as they stand in their files.
    pub(crate) fn place(&self) -> (String, usize) {
        (self.at.file.name().clone(), self.at.span.start)
    }

    /// The message, the source line and the hint, with or without terminal colours.
    pub fn render(&self, coloured: bool) -> String {
        let severity = if self.is_error() { diagnostic::Severity::Error } else { diagnostic::Severity::Warning };
        let (diagnostic, message) = (diagnostic::Diagnostic::new(severity), printable(self.message()));
        let diagnostic = match self.at.file.source().is_empty() {
            true => diagnostic.with_message(format!("{}: {message}", self.at.file.name())),
            false => diagnostic.with_message(message).with_label(Label::primary((), self.at.span.clone())),
        };
        let diagnostic =
            diagnostic.with_notes_iter(self.error.advice().map(|hint| format!("hint: {}", printable(hint))));
        let mut buffer = if coloured { termcolor::Buffer::ansi() } else { termcolor::Buffer::no_color() };
        term::emit_to_write_style(&mut buffer, &term::Config::default(), &*self.at.file, &diagnostic)
            .expect("spans lie in the text");
        String::from_utf8_lossy(buffer.as_slice()).into_owned()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (line, column) = self.at.line_and_column(self.at.span.start);
        write!(f, "{}:{line}:{column}: {}", self.at.file.name(), self.error)
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (line, column) = self.at.line_and_column(self.at.span.start);
        let (end_line, end_column) = self.at.line_and_column(self.at.span.end);
        serde_json::json!({
            "severity": self.severity,
            "message": self.message(),
            "hint": self.error.advice(),
            "file": self.at.file.name(),
            "line": line,
            "column": column,
            "end_line": end_line,
            "end_column": end_column,
        })
        .serialize(serializer)
    }
}
