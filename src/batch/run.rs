//! Works through the jobs. Each worker takes whole frames, so reading, shading and writing overlap across frames.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::frame::{Making, unstarted};
use super::jobs::Batch;
use super::state::Run;
use super::throttle::Throttle;
use crate::Result;
use crate::files::remove_abandoned;
use crate::memory::MemoryBudget;
use crate::processor::Processor;
use crate::report::{FileReport, RunReport};

impl Batch {
    /// Makes every frame, calling `on_file` as each output ends. A frame that fails costs only itself. The errors are a
    /// GPU that was asked for and does not start, a stream that cannot be written, and an output that turns out to be a
    /// file that the chain reads. Once `stop` is set, no more files are written.
    pub fn run(
        &self,
        processor: &Processor,
        stop: &AtomicBool,
        on_file: impl Fn(&FileReport) + Sync,
    ) -> Result<RunReport> {
        let run = Run::new(self, processor, stop)?;
        remove_abandoned(self.written().map(|(path, _)| path));
        let files: Vec<OnceLock<Vec<FileReport>>> = vec![OnceLock::new(); self.jobs.len()];
        let (next, throttle) = (AtomicUsize::new(0), Throttle::new(&processor.pool));
        let work = || {
            let worker = throttle.worker();
            while !run.is_over()
                && let index = next.fetch_add(1, Ordering::Relaxed)
                && index < self.jobs.len()
            {
                files[index].get_or_init(|| Making::new(&run, index).finish(&worker, &on_file));
            }
        };
        let workers = rayon::current_num_threads().min(MemoryBudget::get().most_threads()).min(self.jobs.len());
        std::thread::scope(|scope| {
            // A thread that cannot be had only means fewer frames at once.
            (1..workers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        // A reader that has had enough is no failure, but a run that was stopped has left frames undone.
        let undone = |job| if run.is_stopped() { unstarted(self, job) } else { Vec::new() };
        let files = files
            .into_iter()
            .zip(&self.jobs)
            .flat_map(|(files, job)| files.into_inner().unwrap_or_else(|| undone(job)))
            .collect();
        run.report(files)
    }
}
