//! Works through the jobs. Each worker takes whole frames, so reading, shading and writing overlap across frames.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::exposure::ShotMeter;
use super::stream::{FrameStream, Slot};
use super::throttle::{Throttle, Worker};
use super::{Batch, Job};
use crate::error::contain;
use crate::files::{refuse_harm, remove_abandoned};
use crate::image::keep_freed_memory;
use crate::memory::MemoryBudget;
use crate::plan::Plan;
use crate::processor::{DeviceReport, Processor, Rendered};
use crate::report::{FileReport, PlanReport, RunReport};
use crate::turns::Turns;
use crate::{Error, ErrorKind, Result};

/// What the workers share.
pub struct Run<'a> {
    pub batch: &'a Batch,
    pub processor: &'a Processor,
    stop: &'a AtomicBool,
    pub meter: Option<ShotMeter<'a>>,
    stream: Option<FrameStream>,
    /// Jobs get their memory in order, or one could wait for later ones that are waiting for it in a stream.
    admissions: Turns,
    /// The files that the chain has opened, which no output has been found to harm.
    spared: Mutex<HashSet<PathBuf>>,
    /// An error that ends the whole run.
    refusal: OnceLock<Error>,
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
    /// Makes every frame, calling `on_file` as each ends. A frame that fails costs only itself. The errors are a GPU that
    /// was asked for and does not start, a stream that cannot be written, and an output that turns out to be a file
    /// that the chain reads. Once `stop` is set, no more files are written.
    pub fn run(
        &self,
        processor: &Processor,
        stop: &AtomicBool,
        on_file: impl Fn(&FileReport) + Sync,
    ) -> Result<RunReport> {
        let open_stream = || FrameStream::open(&self.request.output, self.jobs.len(), self.request.missing);
        let run = Run {
            batch: self,
            processor,
            stop,
            meter: ShotMeter::new(processor, &self.target, &self.shot),
            stream: self.request.is_stream().then(open_stream).transpose()?,
            admissions: Turns::default(),
            spared: Mutex::new(processor.chain.files().into_iter().collect()),
            refusal: OnceLock::new(),
            first: Mutex::default(),
        };
        keep_freed_memory();
        remove_abandoned(self.written().map(|(path, _)| path));
        let files = Mutex::new(vec![None; self.jobs.len()]);
        let (next, throttle) = (AtomicUsize::new(0), Throttle::default());
        let work = || {
            let worker = throttle.worker();
            while !run.is_over()
                && let index = next.fetch_add(1, Ordering::Relaxed)
                && index < self.jobs.len()
            {
                let file = run.job(index, &worker).inspect(&on_file);
                files.lock().unwrap_or_else(PoisonError::into_inner)[index] = file;
            }
        };
        let workers = rayon::current_num_threads().min(MemoryBudget::get().most_threads()).min(self.jobs.len());
        std::thread::scope(|scope| {
            // A thread that cannot be had only means fewer frames at once.
            (1..workers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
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
        error: Some(Error::stopped().to_string()),
        ..FileReport::default()
    }
}

impl Run<'_> {
    /// Does one job. `None` if the run ended first.
    fn job(&self, index: usize, worker: &Worker) -> Option<FileReport> {
        let (job, slot) = (&self.batch.jobs[index], self.stream.as_ref().map(|stream| stream.slot(index)));
        let mut file = unstarted(job);
        let turn = self.admissions.take(index);
        match contain(|| self.make(index, worker, turn, slot.as_ref(), &mut file)) {
            Ok(status) => (file.status, file.error) = (status, None),
            Err(error) if error.kind() == ErrorKind::Stopped || self.processor.device.has_failed() => {
                slot.iter().for_each(Slot::end);
                return None;
            }
            Err(error) => {
                file.stale = slot.is_none() && job.output.is_file();
                let stand_in = slot.filter(|_| self.batch.jobs.len() > 1).map(|slot| slot.fill()).transpose().ok()?;
                let stale = file.stale.then(|| format!("the old {} stays, and is stale", job.output.display()));
                let fate = stale.or(stand_in.map(Into::into));
                file.error = Some(fate.map_or_else(|| error.to_string(), |fate| format!("{error} ({fate})")));
            }
        }
        Some(file)
    }

    fn is_over(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
            || self.refusal.get().is_some()
            || self.stream.as_ref().is_some_and(FrameStream::has_ended)
            || self.processor.device.has_failed()
    }

    pub fn carry_on(&self) -> Result<()> {
        if self.is_over() { Err(Error::stopped()) } else { Ok(()) }
    }

    /// Ends the run if an output is one of the files that planning has opened since the run began.
    pub fn spare_opened_files(&self) -> Result<()> {
        let mut spared = self.spared.lock().unwrap_or_else(PoisonError::into_inner);
        let new: Vec<PathBuf> =
            self.processor.chain.files().into_iter().filter(|path| spared.insert(path.clone())).collect();
        if !new.is_empty()
            && let Err(refusal) = refuse_harm(new, self.batch.written())
        {
            self.refusal.get_or_init(|| refusal);
        }
        self.carry_on()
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

    fn report(self, files: Vec<Option<FileReport>>) -> Result<RunReport> {
        // A frame that failed may have opened files too, and the caller has yet to write its own.
        let _ = self.spare_opened_files();
        self.refusal.into_inner().map_or(Ok(()), Err)?;
        // A reader that has had enough is no failure.
        let is_unwanted =
            self.stream.as_ref().is_some_and(FrameStream::has_ended) && !self.stop.load(Ordering::Relaxed);
        self.stream.map(FrameStream::close).transpose()?;
        let files = files.into_iter().zip(&self.batch.jobs);
        let files: Vec<_> =
            files.filter_map(|(file, job)| file.or_else(|| (!is_unwanted).then(|| unstarted(job)))).collect();
        let mut evs = files.iter().filter_map(|file| file.ev);
        let ev = evs.next().filter(|first| evs.all(|other| other == *first));
        let mut report = RunReport {
            plan: None,
            device: self.processor.device.ready()?,
            device_ms: None,
            ev,
            memory: MemoryBudget::get(),
            files,
        };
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
