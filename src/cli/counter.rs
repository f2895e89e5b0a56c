//! Counts files as they end: a bar on a terminal, and a line for each in a log.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use postfx::printable;

use super::terminal;

pub struct Counter {
    pub total: usize,
    pub quiet: bool,
    bar: Option<ProgressBar>,
    done: AtomicUsize,
}

impl Counter {
    pub fn new(total: usize, quiet: bool) -> Self {
        let bar = (total > 1 && !quiet && std::io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {per_sec:1}, {eta} left");
            ProgressBar::new(total as u64).with_style(style.expect("the template is valid"))
        });
        Self { total, quiet, bar, done: AtomicUsize::new(0) }
    }

    /// A lone file gets its line only if that `is_news`.
    pub fn count(&self, line: &str, is_news: bool) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if let Some(bar) = &self.bar {
            bar.inc(1);
        } else if !self.quiet && (self.total > 1 || is_news) {
            terminal::note(&format!("[{done}/{}] {}\n", self.total, printable(line)));
        }
    }

    /// Takes the bar away while `print` runs.
    pub fn above(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
