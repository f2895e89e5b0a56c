//! Why a command did not do all that was asked.

use std::fmt;

use super::terminal;

/// A failure of which the user has already been told.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("see the messages above")
    }
}

impl std::error::Error for Reported {}

pub fn show(error: &anyhow::Error) {
    match error.downcast_ref::<postfx::InvalidChain>() {
        Some(invalid) => terminal::diagnostics(&invalid.diagnostics),
        None if error.is::<Reported>() => {}
        None => terminal::error(&format!("{error:#}")),
    }
}

/// Prints a report, and fails with no further word unless it `passed`.
pub fn verdict(report: &(impl serde::Serialize + ToString), as_json: bool, passed: bool) -> anyhow::Result<()> {
    terminal::out(if as_json { terminal::json(report) } else { report.to_string() })?;
    if passed { Ok(()) } else { Err(Reported.into()) }
}
