//! Works through the jobs. Each worker takes whole frames, so reading, shading and writing overlap across frames.

use std::sync::atomic::AtomicBool;

use super::frame::{Making, unstarted};
use super::jobs::Batch;
use super::state::Run;
use super::throttle::{Throttle, Worker};
use crate::Result;
use crate::files::remove_abandoned;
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
        // Every shard and subset must choose the same device.
        processor.expect_frames(self.shot.len());
        let run = Run::new(self, processor, stop)?;
        remove_abandoned(self.written().map(|(path, _)| path));
        let make = |index, worker: &Worker| Making::new(&run, index).finish(worker, &on_file);
        let files = Throttle::new(&processor.pool).share_out(self.jobs.len(), || run.is_over(), make);
        // A reader that has had enough is no failure, but a run that was stopped has left frames undone.
        let undone = |job| if run.is_stopped() { unstarted(self, job) } else { Vec::new() };
        let files =
            files.into_iter().zip(&self.jobs).flat_map(|(files, job)| files.unwrap_or_else(|| undone(job))).collect();
        run.report(files)
    }
}
