//! News of a batch: its errors and warnings as they come, and a summary.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use postfx::report::{FileReport, RunReport, Status};
use postfx::{FileFormat, printable};

use super::counter::Counter;
use super::terminal;

/// How many failed frames the summary names.
const NAMED_FAILURES: usize = 20;

pub struct Progress {
    pub counter: Counter,
    started: Instant,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    last_error: Option<String>,
    /// The messages shown, less their numbers: a thousand frames that all clip need one warning.
    kinds: HashSet<String>,
}

fn is_piped(file: &FileReport) -> bool {
    postfx::is_stream(file.output.as_ref())
        || FileFormat::for_path(file.output.as_ref()).is_ok_and(FileFormat::is_movie)
}

impl Progress {
    pub fn new(total: usize, quiet: bool) -> Self {
        Self { counter: Counter::new(total, quiet), started: Instant::now(), seen: Mutex::default() }
    }

    pub fn file(&self, file: &FileReport) {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let tell = || {
            if let Some(error) = &file.error {
                // A frame that cannot be read fails all its outputs alike.
                let is_new = seen.last_error.replace(error.clone()).as_ref() != Some(error);
                return if is_new {
                    terminal::error(error)
                };
            }
            for warning in file.warnings.iter().filter(|_| !self.counter.quiet) {
                if file.repaired_pixels > 0 || seen.kinds.insert(warning.replace(|c: char| c.is_ascii_digit(), "")) {
                    terminal::warning(&format!("{}: {warning}", file.input));
                }
            }
        };
        if file.error.is_some() || !file.warnings.is_empty() {
            self.counter.above(tell);
        }
        let status = format!("{:?}", file.status).to_lowercase();
        let name = if is_piped(file) { format!("{} to {}", file.input, file.output) } else { file.output.clone() };
        self.counter.count(&format!("{status} {name}"), file.status == Status::Skipped);
    }

    pub fn finish(self, report: &RunReport, was_stopped: bool) {
        let [written, skipped, failed] =
            [Status::Written, Status::Skipped, Status::Failed].map(|status| report.count(status));
        // Fewer files than frames means that the reader of the stream went away.
        if self.counter.total == 1 && !was_stopped
            || failed == 0 && (self.counter.quiet || report.files.len() < self.counter.total)
        {
            return;
        }
        let seconds = self.started.elapsed().as_secs_f64();
        let ending = if was_stopped && report.files.iter().all(is_piped) {
            "not done".into()
        } else if was_stopped {
            "not done; run again with --resume".into()
        } else {
            format!("failed, in {seconds:.1} s ({:.1} frames/s)", written as f64 / seconds)
        };
        terminal::note(&format!("{written} written, {skipped} skipped, {failed} {ending}\n"));
        if failed > 0 && !was_stopped {
            // A frame of which only some outputs failed is named by those.
            let frames = report.files.chunk_by(|one, next| one.input == next.input).flat_map(|files| {
                let failed: Vec<_> =
                    files.iter().filter(|file| file.status == Status::Failed).map(|file| &file.output).collect();
                if failed.len() == files.len() { vec![&files[0].input] } else { failed }
            });
            let failures: Vec<_> = frames.collect();
            let names: Vec<String> = failures
                .iter()
                .take(NAMED_FAILURES)
                .map(|name| printable(name))
                .chain((failures.len() > NAMED_FAILURES).then(|| "and more".into()))
                .collect();
            terminal::note(&format!("failed: {}\n", names.join(", ")));
        }
    }
}
