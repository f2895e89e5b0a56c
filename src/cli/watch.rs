//! `apply --watch`. It polls, which works on network shares and with editors that save by renaming.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use super::terminal;

const POLL: Duration = Duration::from_millis(100);

/// What a run depends on.
pub struct Files {
    /// The chain, and the files that it names.
    pub named: Vec<PathBuf>,
    /// As they were given, so that new frames of a pattern count as a change.
    pub inputs: Vec<PathBuf>,
}

impl Files {
    fn states(&self) -> Vec<(PathBuf, Option<(SystemTime, u64)>)> {
        let paths = self.named.iter().chain(&self.inputs).flat_map(|argument| postfx::batch::files_of(argument));
        let state = |path: &PathBuf| {
            path.metadata().ok().and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())))
        };
        paths.map(|path| (path.clone(), state(&path))).collect()
    }
}

/// Runs now and after every change, whatever goes wrong, until `stop` is set. `run` lists the files that it opened.
pub fn watch(stop: &AtomicBool, files: impl Fn() -> Files, run: impl Fn(&mut Vec<PathBuf>) -> anyhow::Result<()>) {
    while !stop.load(Ordering::Relaxed) {
        let files = files();
        // Looking before the run catches a change made during it.
        let (mut seen, mut opened) = (files.states(), Vec::new());
        if let Err(failure) = run(&mut opened) {
            super::failure::show(&failure);
        }
        opened.retain(|path| !files.named.contains(path));
        let opened = Files { named: opened, inputs: Vec::new() };
        seen.extend(opened.states());
        terminal::note("watching for changes; Ctrl-C stops\n");
        // A file that is still being written keeps changing, so wait until it has changed and then held still.
        let mut latest = seen.clone();
        while !stop.load(Ordering::Relaxed) {
            std::thread::sleep(POLL);
            let before = std::mem::replace(&mut latest, [files.states(), opened.states()].concat());
            if latest != seen && latest == before {
                break;
            }
        }
    }
}
