//! News of a batch: a bar on a terminal, plain lines in a log, and a summary.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use postfx::report::{FileReport, RunReport, Status};
use postfx::{FileFormat, printable};

use super::terminal;

/// How many failed frames the summary names.
const NAMED_FAILURES: usize = 20;

pub struct Progress {
    total: usize,
    quiet: bool,
    bar: Option<ProgressBar>,
    started: Instant,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    files: usize,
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
        let bar = (total > 1 && !quiet && std::io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {per_sec:1}, {eta} left")
                .expect("the template is valid");
            ProgressBar::new(total as u64).with_style(style)
        });
        Self { total, quiet, bar, started: Instant::now(), seen: Mutex::default() }
    }

    pub fn file(&self, file: &FileReport) {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.files += 1;
        let mut tell = || {
            if let Some(error) = &file.error {
                // A frame that cannot be read fails all its outputs alike.
                let is_new = seen.last_error.replace(error.clone()).as_ref() != Some(error);
                return if is_new {
                    terminal::error(error)
                };
            }
            for warning in file.warnings.iter().filter(|_| !self.quiet) {
                if file.repaired_pixels > 0 || seen.kinds.insert(warning.replace(|c: char| c.is_ascii_digit(), "")) {
                    terminal::warning(&format!("{}: {warning}", file.input));
                }
            }
        };
        match &self.bar {
            Some(bar) if file.error.is_some() || !file.warnings.is_empty() => bar.suspend(tell),
            _ => tell(),
        }
        if let Some(bar) = &self.bar {
            bar.inc(1);
        } else if !self.quiet && (self.total > 1 || file.status == Status::Skipped) {
            let status = format!("{:?}", file.status).to_lowercase();
            let name = &if is_piped(file) { format!("{} to {}", file.input, file.output) } else { file.output.clone() };
            terminal::note(&format!("[{}/{}] {status} {}\n", seen.files, self.total, printable(name)));
        }
    }

    pub fn clear(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }

    pub fn finish(self, report: &RunReport, was_stopped: bool) {
        let [written, skipped, failed] =
            [Status::Written, Status::Skipped, Status::Failed].map(|status| report.count(status));
        // Fewer files than frames means that the reader of the stream went away.
        if self.total == 1 && !was_stopped || failed == 0 && (self.quiet || report.files.len() < self.total) {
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
