//! The ffmpeg process that writes a movie.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use bstr::ByteSlice;

use super::arguments::{arguments, encoder};
use crate::files::{Replacement, is_stream};
use crate::formats::codec::Writing;
use crate::formats::encoded::Encoded;
use crate::image::FileFormat;
use crate::{Error, Result};

const GET_FFMPEG: &str = "install it, as with `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`, or \
     write frames instead";

/// A movie in the making. It appears when it is closed, and not at all if it is dropped.
pub struct Movie {
    path: PathBuf,
    /// It comes first, so that it has ended before its file is removed.
    process: Option<Process>,
    file: Replacement,
    /// What ffmpeg says. A pipe that nobody reads could fill up and stop it.
    messages: File,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-hide_banner", "-nostdin", "-loglevel", "error"]);
    // The command may have set this for Mesa, to a place that is no folder. ffmpeg opens no display.
    command.env_remove("XDG_RUNTIME_DIR");
    command
}

impl Movie {
    /// Fails unless there is an ffmpeg with the format's encoder, and a place for the file.
    pub fn open(path: &Path, format: FileFormat) -> Result<Self> {
        let refuse = |message: String, hint: &str| Error::new(message).hint(hint).in_file(path);
        if is_stream(path) {
            return Err(refuse("a movie can only be written to a file".into(), "name one, or pipe frames into ffmpeg"));
        }
        let listed = ffmpeg().arg("-encoders").output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => refuse("a movie needs ffmpeg, and there is none on the PATH".into(), GET_FFMPEG),
            _ => refuse(format!("ffmpeg does not start: {error}"), GET_FFMPEG),
        })?;
        if !listed.status.success() {
            return Err(refuse(format!("ffmpeg does not work: {}", listed.stderr.trim_ascii().as_bstr()), GET_FFMPEG));
        }
        if !listed.stdout.split(u8::is_ascii_whitespace).any(|word| word == encoder(format).as_bytes()) {
            let hint = "install a build that has it, as those of Debian, Homebrew and conda-forge do";
            return Err(refuse(format!("this ffmpeg lacks the encoder {}", encoder(format)), hint));
        }
        Ok(Self { path: path.into(), process: None, file: Replacement::begin(path)?, messages: tempfile::tempfile()? })
    }

    /// Starts ffmpeg for frames like this one, unless it is running.
    pub fn start(&mut self, frame: &Writing) -> Result<()> {
        if self.process.is_none() {
            // With `file:`, no name is taken for an option or a protocol.
            let mut output = std::ffi::OsString::from("file:");
            output.push(&self.file.hidden);
            let mut command = ffmpeg();
            command.args(arguments(frame).map_err(|error| error.in_file(&self.path))?).arg("-y").arg(output);
            log::info!("{}: {command:?}", self.path.display());
            let child =
                command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(self.messages.try_clone()?).spawn()?;
            self.process = Some(Process(child));
        }
        Ok(())
    }

    pub fn write(&mut self, frame: &mut Encoded) -> Result<()> {
        let input = self.process.as_mut().and_then(|process| process.0.stdin.as_mut()).expect("it was started");
        frame.write_to(input).map_err(|_| self.wait().err().unwrap_or_else(|| self.failure("it took no more frames")))
    }

    /// Gives the movie its name, if it has a frame.
    pub fn close(mut self) -> Result<()> {
        if self.process.is_none() { Ok(()) } else { self.wait().and_then(|()| self.file.commit()) }
    }

    fn wait(&mut self) -> Result<()> {
        let status = self.process.as_mut().expect("it was started").0.wait()?;
        let mut said = Vec::new();
        self.messages.rewind().and_then(|()| (&self.messages).take(2000).read_to_end(&mut said))?;
        // Some versions exit with 0 after they have failed to write the end of the file.
        match said.trim_ascii() {
            [] if status.success() => Ok(()),
            [] => Err(self.failure(status)),
            said => Err(self.failure(said.replace("\n", "; ").as_bstr())),
        }
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(format!("ffmpeg failed: {cause}"))
            .hint("no movie was written; --verbose shows the command")
            .in_file(&self.path)
    }
}
