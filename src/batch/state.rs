//! What the workers of a run share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::exposure::ShotMeter;
use super::jobs::Batch;
use super::outputs::Template;
use super::stream::FrameStream;
use crate::files::refuse_harm;
use crate::memory::MemoryBudget;
use crate::plan::Plan;
use crate::processor::{DeviceReport, Finished, Processor};
use crate::report::{FileReport, PlanReport, RunReport};
use crate::turns::Turns;
use crate::{Error, Result};

pub struct Run<'a> {
    pub batch: &'a Batch,
    pub processor: &'a Processor,
    stop: &'a AtomicBool,
    pub meter: ShotMeter<'a>,
    /// For each of the batch's templates, its stream if it is one.
    pub streams: Vec<Option<FrameStream>>,
    /// Jobs get their memory in order, or one could wait for later ones that are waiting for it in a stream.
    pub admissions: Turns,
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

impl<'a> Run<'a> {
    pub fn new(batch: &'a Batch, processor: &'a Processor, stop: &'a AtomicBool) -> Result<Self> {
        let open =
            |own: &Template| FrameStream::open(&own.path, own.sink.format(), batch.jobs.len(), batch.request.missing);
        let streams = batch.templates.iter().map(|template| template.is_stream.then(|| open(template)).transpose());
        Ok(Self {
            batch,
            processor,
            stop,
            meter: ShotMeter::new(batch, processor),
            streams: streams.collect::<Result<_>>()?,
            admissions: Turns::default(),
            spared: Mutex::new(processor.chain.files().into_iter().collect()),
            refusal: OnceLock::new(),
            first: Mutex::default(),
        })
    }

    /// Whether there are only streams, and none of them takes any more.
    fn has_no_reader(&self) -> bool {
        self.streams.iter().all(|stream| stream.as_ref().is_some_and(FrameStream::has_ended))
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.refusal.get().is_some() || self.processor.device.has_failed()
    }

    pub fn is_over(&self) -> bool {
        self.is_stopped() || self.has_no_reader()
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

    pub fn note_plan(&self, job: usize, Finished { plan, rendered, .. }: &Finished) {
        let rendered = &rendered[0];
        let mut first = self.first.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |first: &FirstPlan| Arc::ptr_eq(&first.plan, plan);
        if first.as_ref().is_none_or(|first| job < first.job) {
            let times = first.take().filter(is_same).map_or(Vec::new(), |first| first.times);
            *first = Some(FirstPlan { job, plan: plan.clone(), device: rendered.device.clone(), times });
        }
        if let Some(first) = first.as_mut().filter(|first| self.processor.options.profile && is_same(first)) {
            first.times.push(rendered.step_times.iter().copied().chain([rendered.elapsed]).collect());
        }
    }

    /// Ends the run, whose `files` are what became of each output.
    pub fn report(self, files: Vec<FileReport>) -> Result<RunReport> {
        // A frame that failed may have opened files too, and the caller has yet to write its own.
        let _ = self.spare_opened_files();
        let is_complete = !self.is_stopped();
        self.refusal.into_inner().map_or(Ok(()), Err)?;
        self.streams.into_iter().flatten().try_for_each(|stream| stream.close(is_complete))?;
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
