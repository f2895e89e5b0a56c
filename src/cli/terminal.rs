//! Output for people. Names from files are made printable, colour honours `NO_COLOR`, and a closed pipe is no error.

use std::io::{ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use postfx::{Diagnostic, Error, printable};

fn is_coloured() -> bool {
    AutoStream::choice(&std::io::stderr()) != ColorChoice::Never
}

/// Writes a command's result to standard output.
pub fn out(text: impl AsRef<[u8]>) -> postfx::Result<()> {
    let mut output = std::io::stdout().lock();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::from(error).context("cannot write to standard output"))
        }
        _ => Ok(()),
    }
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports hold only what JSON can") + "\n"
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn note(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn labelled(label: &str, colour: u8, message: &str) {
    note(&format!("\x1b[1;{colour}m{label}\x1b[0m: {}\n", printable(message)));
}

pub fn error(error: &impl ToString) {
    labelled("error", 31, &error.to_string());
}

pub fn warning(message: &str) {
    labelled("warning", 33, message);
}

pub fn diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    diagnostics.into_iter().for_each(|diagnostic| note(&diagnostic.render(is_coloured())));
}
