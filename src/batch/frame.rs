//! One frame of a batch, from its input to its outputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::jobs::{Batch, Job};
use super::outputs::Template;
use super::state::Run;
use super::stream::Slot;
use super::throttle::{Permit, Worker, is_busy};
use crate::chain::Sink;
use crate::error::contain;
use crate::formats::{ReadOptions, Stamp};
use crate::graph::{MeterId, Subject};
use crate::image::Header;
use crate::memory::Need;
use crate::plan::Plan;
use crate::processor::{Finished, Forecast, Metering, Processor, Rendered};
use crate::report::{FileReport, Status};
use crate::source::Frame;
use crate::turns::Turn;
use crate::{Error, ErrorKind, Result};

/// A job in the making.
pub struct Making<'a> {
    run: &'a Run<'a>,
    index: usize,
    job: &'a Job,
    sinks: Vec<Sink>,
    /// For each of the batch's templates, the job's place in its stream.
    slots: Vec<Option<Slot<'a>>>,
    /// For each output, what has been learnt of it.
    files: Vec<FileReport>,
    /// For each sink, what became of it, once that is settled.
    outcomes: Vec<Option<Result<Status>>>,
}

impl<'a> Making<'a> {
    pub fn new(run: &'a Run<'a>, index: usize) -> Self {
        let job = &run.batch.jobs[index];
        let slots = run.streams.iter().map(|stream| stream.as_ref().map(|stream| stream.slot(index))).collect();
        let (sinks, files) = (run.batch.sinks(job.layers.len()), unstarted(run.batch, job));
        Self { run, index, job, outcomes: vec![None; sinks.len()], sinks, slots, files }
    }

    /// A frame's whole way, from file to file.
    fn make(&mut self, worker: &Worker, turn: Turn) -> Result<()> {
        let (Run { processor, batch, meter, .. }, job) = (self.run, self.job);
        let frame = batch.open(processor, &job.input)?;
        self.check_layers(&frame)?;
        let may_be_done = batch.request.resume && job.paths.iter().all(|path| path.is_file());
        let sampled = job.in_shot.map(|place| meter.sample(place, may_be_done, worker, &|| self.run.carry_on()));
        let (metering, warnings) = sampled.transpose()?.unwrap_or_default();
        // A frame whose headers are unsound has no forecast, and rendering it will say why.
        let forecast =
            (batch.jobs.len() > 1 || may_be_done).then(|| processor.forecast(&frame, &self.sinks).ok()).flatten();
        if may_be_done
            && forecast.as_ref().map(|forecast| self.skip_if_done(&frame, forecast, &metering)).transpose()?
                == Some(true)
        {
            return Ok(());
        }
        let need = forecast.map_or(Need::UNKNOWN, |forecast| forecast.need);

        worker.run(need, is_busy(self.index, batch.jobs.len()), Some(turn), |permit| {
            self.run.carry_on()?;
            let finished = processor.render(&frame, &self.sinks, &metering)?;
            let stamps = self.stamps(&frame, &finished.inputs, &finished.plan, &finished.evs)?;
            frame.check_unchanged()?;
            self.note(&finished, &warnings);
            self.deliver(&finished, &stamps, permit)
        })
    }

    /// Makes the frame, fills its place in any stream that it missed, and says what became of each output. An output
    /// whose stream has no reader left is not among them.
    pub fn finish(mut self, worker: &Worker, on_file: &impl Fn(&FileReport)) -> Vec<FileReport> {
        let turn = self.run.admissions.take(self.index);
        let made = contain(|| self.make(worker, turn));
        let (Self { run, slots, outcomes, files, .. }, mut reports) = (self, Vec::new());
        for ((mut file, outcome), slot) in files.into_iter().zip(outcomes).zip(slots.iter().cycle()) {
            match outcome
                .unwrap_or_else(|| Err(made.clone().expect_err("a frame that was made has settled every output")))
            {
                Ok(status) => (file.status, file.error, file.stale) = (status, None, false),
                Err(error) if error.kind() == ErrorKind::Stopped || run.processor.device.has_failed() => {
                    slot.iter().for_each(Slot::end);
                    reports.extend(run.is_stopped().then_some(file));
                    continue;
                }
                Err(error) => {
                    let Ok(stand_in) = slot.as_ref().filter(|_| run.batch.jobs.len() > 1).map(Slot::fill).transpose()
                    else {
                        continue;
                    };
                    let fate = file
                        .stale
                        .then(|| format!("the old {} stays, and is stale", file.output))
                        .or(stand_in.map(Into::into));
                    file.error = Some(fate.map_or_else(|| error.to_string(), |fate| format!("{error} ({fate})")));
                }
            }
            on_file(&file);
            reports.push(file);
        }
        reports
    }

    /// The outputs were named after the layers that the file had then.
    fn check_layers(&self, frame: &Frame) -> Result<()> {
        let is_same = frame.bindings.iter().filter_map(|binding| binding.layer.as_ref()).eq(&self.job.layers);
        if is_same { Ok(()) } else { Err(frame.blame(Error::changed())) }
    }

    /// Settles every output as skipped if, going by the frame's headers, all are up to date.
    fn skip_if_done(
        &mut self,
        frame: &Frame,
        Forecast { inputs, plan, .. }: &Forecast,
        metering: &Metering,
    ) -> Result<bool> {
        let evs = plan.meters().map(|(_, id)| Some((id.clone(), metering.ev(&self.run.processor.chain, id, None)?)));
        let Some(evs) = evs.collect::<Option<Vec<_>>>() else { return Ok(false) };
        let stamps = self.stamps(frame, inputs, plan, &evs)?;
        let is_done = self.job.paths.iter().zip(stamps).all(|(path, stamp)| self.is_done(path, stamp));
        if is_done {
            self.outcomes.fill(Some(Ok(Status::Skipped)));
            self.files.iter_mut().zip(&self.sinks).for_each(|(file, sink)| file.set_evs(evs_of(frame, sink, &evs)));
        }
        Ok(is_done)
    }

    fn is_done(&self, path: &Path, stamp: Stamp) -> bool {
        let request = &self.run.batch.request;
        request.resume
            && Stamp::any_vouches(&[stamp, stamp.with_warnings()][..if request.strict { 1 } else { 2 }], path)
    }

    /// For each sink, a hash of all that decides its bytes, with no paths or times in it.
    fn stamps(&self, frame: &Frame, inputs: &[Header], plan: &Plan, evs: &[(MeterId, f64)]) -> Result<Vec<Stamp>> {
        self.run.spare_opened_files()?;
        let Processor { chain, options, .. } = self.run.processor;
        let digests: Vec<u128> = frame.files.iter().map(|file| file.digest()).collect::<Result<_>>()?;
        let file_rules: Vec<_> = frame.files.iter().map(|file| chain.config()?.file_rule(file.path())).collect();
        let told_by_config: BTreeSet<_> =
            inputs.iter().filter_map(|input| Some((input.config_digest?, input.space_name()))).collect();
        let mattes: BTreeSet<_> = inputs.iter().filter_map(|input| input.matte_digest).collect();
        let captions: Vec<_> =
            chain.passes.iter().filter_map(|pass| pass.recipe.caption.as_ref()?.text(&frame.facts()).ok()).collect();
        let ReadOptions { layer, space, alpha, .. } = &options.read;
        let shared = format!(
            "{} {:x} {digests:x?} {file_rules:?} {told_by_config:x?} {mattes:x?} {captions:?} {:?} {layer:?} {space:?} {alpha:?} {} {} {}",
            env!("CARGO_PKG_VERSION"),
            chain.digest,
            plan.consulted.iter().collect::<BTreeSet<_>>(),
            frame.number,
            frame.fps,
            options.no_merge,
        );
        // A dump shows the way to the first output.
        let recipe = |sink: &Sink| {
            let leader = if sink.is_dump { &self.sinks[0] } else { sink };
            format!("{shared} {sink:?} {leader:?} {:?}", evs_of(frame, leader, evs))
        };
        Ok(self.sinks.iter().map(|sink| Stamp(xxhash_rust::xxh3::xxh3_128(recipe(sink).as_bytes()))).collect())
    }

    /// Notes what a run found, for the report and for the frames to come.
    fn note(&mut self, finished: &Finished, metering_warnings: &[String]) {
        self.run.note_plan(self.index, finished);
        self.job.in_shot.into_iter().for_each(|place| self.run.meter.note(place, &finished.levels));
        for (file, rendered) in self.files.iter_mut().zip(&finished.rendered) {
            let Rendered { source, tag, .. } = rendered;
            (file.layer, file.input_space, file.input_space_from) =
                (source.layer.clone(), Some(source.space_name()), Some(source.color_origin.name()));
            (file.output_tag, file.output_tag_from) = (Some(tag.tag.to_string()), Some(tag.reason));
            (file.repaired_pixels, file.repaired_at) = rendered.repaired.clone();
            file.device = Some(rendered.device.kind);
            file.set_evs(rendered.evs.clone());
            file.warnings = [metering_warnings, &rendered.warnings].concat();
            log::info!(
                "{}: read as {} ({}), and written as {} ({})",
                file.output,
                source.space_name(),
                source.color_origin.name(),
                tag.tag,
                tag.reason
            );
        }
    }

    /// Writes each sink that is not settled yet. One that fails costs only itself, unless it is a dump, or memory ran out
    /// and the frame is to be tried again.
    fn deliver(&mut self, finished: &Finished, stamps: &[Stamp], permit: &Permit) -> Result<()> {
        if self.index + 1 == self.run.batch.jobs.len() {
            // No frame is left to take the inputs' memory over.
            self.run.processor.pool.release_spare();
        }
        let mut order: Vec<usize> = (0..self.sinks.len()).filter(|&sink| self.outcomes[sink].is_none()).collect();
        // Streams come last, since they may have to wait for earlier frames.
        order.sort_by_key(|&sink| (!self.sinks[sink].is_dump, self.slot(sink).is_some()));
        for sink in order {
            self.run.carry_on()?;
            match self.write(sink, &finished.rendered[sink], stamps[sink], permit) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory || self.sinks[sink].is_dump => return Err(error),
                outcome => self.outcomes[sink] = Some(outcome),
            }
        }
        Ok(())
    }

    fn slot(&self, sink: usize) -> Option<&Slot<'a>> {
        self.slots[sink % self.slots.len()].as_ref().filter(|_| !self.sinks[sink].is_dump)
    }

    fn write(&self, sink: usize, rendered: &Rendered, stamp: Stamp, permit: &Permit) -> Result<Status> {
        let (path, in_input) = (&self.job.paths[sink], |error: Error| error.in_file(&self.job.input.path));
        if self.is_done(path, stamp) {
            return Ok(Status::Skipped);
        }
        let warning = self.files.get(sink).unwrap_or(&self.files[0]).warnings.first();
        if let Some(warning) = warning.filter(|_| self.run.batch.request.strict) {
            return Err(in_input(
                Error::new(warning).hint(format!("{} was not written, because of --strict", path.display())),
            ));
        }
        let writing = rendered.writing(if warning.is_some() { stamp.with_warnings() } else { stamp });
        let source_has_alpha = rendered.source.declares_alpha && rendered.settings.keeps_alpha(rendered.format);
        match self.slot(sink) {
            Some(slot) => slot.write(writing, source_has_alpha, || permit.park()).map_err(in_input)?,
            None => writing.save(path)?,
        }
        Ok(Status::Written)
    }
}

/// The exposures among `evs` that are a sink's, by their passes.
fn evs_of(frame: &Frame, sink: &Sink, evs: &[(MeterId, f64)]) -> Vec<(String, f64)> {
    let subject = Subject { layer: frame.bindings[sink.layer].layer.clone(), is_flattened: sink.flattens_first() };
    evs.iter().filter(|(id, _)| id.subject == subject).map(|(id, ev)| (id.pass.clone(), *ev)).collect()
}

/// The reports of a job's outputs before anything is known of them.
pub fn unstarted(batch: &Batch, job: &Job) -> Vec<FileReport> {
    let report = |(path, template): (&PathBuf, &Template)| FileReport {
        input: job.input.path.display().to_string(),
        output: path.display().to_string(),
        frame: job.input.frame,
        error: Some(Error::stopped().to_string()),
        stale: !template.is_stream && path.is_file(),
        ..FileReport::default()
    };
    batch.outputs(job).map(report).collect()
}
