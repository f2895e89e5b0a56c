//! Works through the jobs. Each worker takes whole frames, so reading, shading and writing overlap across frames.
//!
//! While there is a frame for every worker, each keeps to one thread, and its pixels stay in one core's cache. The
//! first frame, the last ones, and those too large to have many in flight share their work out on the global pool.

use std::cell::LazyCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use super::exposure::ShotMeter;
use super::stream::Stream;
use super::throttle::Throttle;
use super::{Batch, Job, is_pipe};
use crate::error::contain;
use crate::image::keep_freed_memory;
use crate::plan::Plan;
use crate::processor::{DeviceReport, Processor, Rendered};
use crate::report::{FileReport, PlanReport, RunReport, Status};
use crate::{Error, Result};

/// What the workers share.
pub struct Run<'a> {
    pub batch: &'a Batch,
    pub processor: &'a Processor,
    stop: &'a AtomicBool,
    pub meter: Option<ShotMeter<'a>>,
    pub stream: Option<Stream>,
    throttle: Throttle,
    /// The earliest job that has run, and the times of all that shared its plan.
    first: Mutex<Option<FirstPlan>>,
}

struct FirstPlan {
    job: usize,
    plan: Arc<Plan>,
    device: DeviceReport,
    /// For each frame, each step's time and then the whole.
    times: Vec<Vec<Duration>>,
}

impl Batch {
    /// Makes every frame, calling `on_file` as each ends. A frame that fails costs only itself; the only error is a
    /// GPU that was asked for and does not start. Once `stop` is set, no more files are written.
    pub fn run(
        &self,
        processor: &Processor,
        stop: &AtomicBool,
        on_file: impl Fn(&FileReport) + Sync,
    ) -> Result<RunReport> {
        let stream = is_pipe(&self.request.output).then(|| Stream::new(self.jobs.len()));
        keep_freed_memory();
        let threads = rayon::current_num_threads();
        let run = Run {
            batch: self,
            processor,
            stop,
            meter: ShotMeter::new(processor, &self.target, &self.shot),
            stream,
            throttle: Throttle::default(),
            first: Mutex::default(),
        };
        let files = Mutex::new(self.jobs.iter().map(unstarted).collect::<Vec<_>>());
        let next = AtomicUsize::new(0);
        let work = || {
            let own_thread = LazyCell::new(|| rayon::ThreadPoolBuilder::new().num_threads(1).build().ok());
            while !run.is_over() {
                let permit = LazyLock::new(|| run.throttle.enter());
                // Taking the permit first keeps jobs starting in order, which a stream relies on. Only a frame that
                // may be skipped unread does without.
                if !self.request.resume || run.meter.is_some() {
                    LazyLock::force(&permit);
                }
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(job) = self.jobs.get(index) else { return };
                let mut file = unstarted(job);
                let mut make = || contain(|| run.make(index, &mut file, || &permit));
                let are_all_busy = index + threads < self.jobs.len() && run.throttle.admits(threads);
                let made = match are_all_busy.then(|| own_thread.as_ref()).flatten() {
                    Some(pool) => pool.install(make),
                    None => make(),
                };
                match made {
                    Ok(status) => (file.status, file.error) = (status, None),
                    Err(error) => file.error = Some(error.to_string()),
                }
                run.stream.iter().for_each(|stream| stream.pass_turn(index));
                if !run.is_over() || file.status != Status::Failed && !run.is_closed() {
                    on_file(&file);
                    files.lock().unwrap_or_else(PoisonError::into_inner)[index] = file;
                }
            }
        };
        std::thread::scope(|scope| {
            // A thread that cannot be had only means fewer frames at once.
            (1..threads.min(self.jobs.len())).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        run.report(files.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

fn unstarted(job: &Job) -> FileReport {
    FileReport {
        input: job.source.path.display().to_string(),
        output: job.output.display().to_string(),
        frame: job.source.frame,
        status: Status::Failed,
        error: Some(STOPPED.into()),
        warnings: Vec::new(),
        layer: None,
        input_space: None,
        input_space_from: None,
        output_tag: None,
        output_tag_from: None,
        repaired_pixels: 0,
        repaired_at: Vec::new(),
        ev: None,
        device: None,
    }
}

const STOPPED: &str = "the run was stopped before this frame was written";

impl Run<'_> {
    fn is_closed(&self) -> bool {
        self.stream.as_ref().is_some_and(Stream::is_closed)
    }

    fn is_over(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.is_closed() || self.processor.device.has_failed()
    }

    pub fn carry_on(&self) -> Result<()> {
        if self.is_over() { Err(Error::new(STOPPED)) } else { Ok(()) }
    }

    pub fn note_plan(&self, job: usize, rendered: &Rendered) {
        let mut first = self.first.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |first: &FirstPlan| Arc::ptr_eq(&first.plan, &rendered.plan);
        if first.as_ref().is_none_or(|first| job < first.job) {
            let times = first.take().filter(is_same).map_or(Vec::new(), |first| first.times);
            *first = Some(FirstPlan { job, plan: rendered.plan.clone(), device: rendered.device.clone(), times });
        }
        if let Some(first) = first.as_mut().filter(|first| self.processor.options.profile && is_same(first)) {
            first.times.push(rendered.step_times.iter().copied().chain([rendered.elapsed]).collect());
        }
    }

    fn report(self, mut files: Vec<FileReport>) -> Result<RunReport> {
        if self.is_closed() {
            // A reader that has had enough is no failure.
            files.retain(|file| file.error.as_deref() != Some(STOPPED));
        }
        let mut evs = files.iter().filter_map(|file| file.ev);
        let ev = evs.next().filter(|first| evs.all(|other| other == *first));
        let mut report = RunReport { plan: None, device: self.processor.device.ready()?, device_ms: None, ev, files };
        if let Some(FirstPlan { plan, device, times, .. }) =
            self.first.into_inner().unwrap_or_else(PoisonError::into_inner)
        {
            let median = |column: usize| {
                let mut column: Vec<Duration> = times.iter().map(|frame| frame[column]).collect();
                column.sort_unstable();
                column.get(column.len().saturating_sub(1) / 2).copied()
            };
            let mut plan_report = PlanReport::of(&self.processor.chain, &plan);
            plan_report.set_times((0..plan.steps.len()).filter_map(median));
            (report.plan, report.device, report.device_ms) =
                (Some(plan_report), device, median(plan.steps.len()).map(|time| time.as_secs_f64() * 1e3));
        }
        Ok(report)
    }
}
