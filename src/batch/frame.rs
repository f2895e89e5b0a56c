//! One frame of a batch, from its input to its output.

use std::cell::OnceCell;

use super::run::Run;
use super::stream::Slot;
use super::throttle::{Permit, Worker};
use super::{Batch, Job};
use crate::chain::Target;
use crate::files::check_writable;
use crate::graph::OutputTag;
use crate::image::{Header, Stamp, release_spare};
use crate::memory::Need;
use crate::plan::Plan;
use crate::processor::{Forecast, Frame, FrameFiles, Processor, Rendered};
use crate::report::{FileReport, Status};
use crate::turns::Turn;
use crate::{Error, ImageFile, Result};

/// A job whose files are open.
struct Opened<'a> {
    run: &'a Run<'a>,
    index: usize,
    job: &'a Job,
    files: FrameFiles,
    /// `None` if it was not needed, or if the headers are unsound, which reading the frame will explain.
    forecast: Option<Forecast>,
}

impl Run<'_> {
    /// Notes in `file` what it learns.
    pub fn make(
        &self,
        index: usize,
        worker: &Worker,
        turn: Turn,
        slot: Option<&Slot>,
        file: &mut FileReport,
    ) -> Result<Status> {
        let Batch { request, target, jobs, .. } = self.batch;
        let job = &jobs[index];
        let files = FrameFiles::open(&self.processor.chain, ImageFile::open(&job.source.path)?, job.source.frame)?;
        let forecast =
            (jobs.len() > 1 || request.resume).then(|| self.processor.forecast(&files, target).ok()).flatten();
        let opened = Opened { run: self, index, job, files, forecast };
        match self.meter.as_ref().zip(job.in_shot) {
            Some((meter, place)) => meter.measure_others(place, worker, || self.carry_on())?,
            None if opened.is_foreseen_done(None)? => return Ok(Status::Skipped),
            None => {}
        }
        let need = opened.forecast.as_ref().map_or(Need::UNKNOWN, |forecast| forecast.need);
        // Dumps are whole textures of floats, of any size.
        let need = if job.dumps.is_empty() { need } else { Need::UNKNOWN };
        let is_busy = index + rayon::current_num_threads() < jobs.len();
        worker.run(need, is_busy, Some(turn), |permit| opened.make(permit, slot, file))
    }
}

impl Opened<'_> {
    fn make(&self, permit: &Permit, slot: Option<&Slot>, file: &mut FileReport) -> Result<Status> {
        let Self { run, job, files, .. } = self;
        let (processor, Batch { request, target, .. }) = (run.processor, run.batch);
        run.carry_on()?;
        let decoded = OnceCell::new();
        let decode = || decoded.get_or_init(|| self.decode()).as_ref().map_err(Error::clone);
        let metered = run.meter.as_ref().zip(job.in_shot).map(|(meter, place)| meter.ev(place, decode));
        let (ev, warnings) = metered.transpose()?.unzip();
        file.ev = ev;
        if ev.is_some() && self.is_foreseen_done(ev)? {
            return Ok(Status::Skipped);
        }

        let in_input = |error: Error| error.in_file(&job.source.path);
        let early = job.dumps.is_empty().then(|| processor.render_while_decoding(files, target)).flatten();
        let (sources, has_alpha, rendered, frame) = match early {
            Some((rendered, source)) => (vec![source.clone()], source.declares_alpha, rendered, None),
            None => {
                let frame = Frame { ev, ..decode()?.clone() };
                drop(decoded);
                note_sources(file, &frame.headers());
                run.carry_on()?;
                let rendered = processor.render(&frame, target.clone(), false).map_err(in_input)?;
                (frame.headers(), frame.images[0].has_alpha(), rendered, (!job.dumps.is_empty()).then_some(frame))
            }
        };
        note_sources(file, &sources);
        let stamp = self.stamp(&sources, &rendered.plan, ev)?;
        files.check_unchanged()?;
        if request.resume && self.is_done(stamp) {
            return Ok(Status::Skipped);
        }
        file.warnings = [warnings.unwrap_or_default(), rendered.warnings.clone()].concat();
        note_result(file, &rendered);
        run.note_plan(self.index, &rendered);
        if let Some(warning) = file.warnings.first().filter(|_| request.strict) {
            return Err(in_input(Error::new(warning).hint("nothing was written, because of --strict")));
        }
        let stamp = if file.warnings.is_empty() { stamp } else { stamp.with_warnings() };
        [&job.output]
            .into_iter()
            .chain(&job.dumps)
            .filter(|_| slot.is_none())
            .try_for_each(|path| check_writable(path))?;
        if let Some(frame) = frame {
            for (texture, path) in processor.chain.textures().zip(&job.dumps) {
                let target = Target::Texture { name: texture.into(), flattened: false };
                processor.render(&frame, target, false)?.writer(stamp).save(path)?;
            }
        }
        if self.index + 1 == run.batch.jobs.len() {
            // No frame is left to take the source's memory over.
            release_spare();
        }

        run.carry_on()?;
        let source_has_alpha = has_alpha && processor.chain.encoding(target).1.keeps_alpha(rendered.format);
        match slot {
            Some(slot) => slot.write(rendered.writer(stamp), source_has_alpha, || permit.park()).map_err(in_input)?,
            None => rendered.writer(stamp).save(&job.output)?,
        }
        Ok(Status::Written)
    }

    fn decode(&self) -> Result<Frame> {
        let Run { processor, batch, .. } = self.run;
        // Compiling is mostly one thread's work, so it hides behind the decoding. Only a lone frame may do that: a
        // pool's thread that waited for another frame's compiling could be the one that it needs.
        rayon::in_place_scope(|scope| {
            if batch.jobs.len() == 1 {
                scope.spawn(|_| processor.anticipate(&self.files, &batch.target));
            }
            self.files.read(&processor.chain, &processor.options.read)
        })
    }

    /// Whether the frame is to be resumed and, going by its headers, is done.
    fn is_foreseen_done(&self, ev: Option<f64>) -> Result<bool> {
        let is_worth_hashing = self.run.batch.request.resume && self.job.output.is_file();
        let Some(Forecast { sources, plan, .. }) = self.forecast.as_ref().filter(|_| is_worth_hashing) else {
            return Ok(false);
        };
        Ok(self.is_done(self.stamp(sources, plan, ev)?))
    }

    fn is_done(&self, stamp: Stamp) -> bool {
        let stamps = if self.run.batch.request.strict { &[stamp][..] } else { &[stamp, stamp.with_warnings()] };
        [&self.job.output].into_iter().chain(&self.job.dumps).all(|path| Stamp::any_vouches(stamps, path))
    }

    /// A hash of all that decides the output, with no paths or times in it.
    fn stamp(&self, sources: &[Header], plan: &Plan, ev: Option<f64>) -> Result<Stamp> {
        self.run.spare_opened_files()?;
        let Processor { chain, options, .. } = self.run.processor;
        let told_by_config = sources.iter().filter_map(|source| Some((source.config_digest?, source.space_name())));
        let recipe = format!(
            "{} {:x} {:x?} {:?} {:x?} {:?} {:?} {:?} {:?} {} {ev:?} {:?} {}",
            env!("CARGO_PKG_VERSION"),
            chain.digest,
            self.files.digests()?,
            self.files.file_rules(chain),
            told_by_config.collect::<Vec<_>>(),
            plan.consulted,
            options.read.layer,
            options.read.space.map(|space| space.to_string()),
            options.read.alpha,
            self.files.number(),
            self.run.batch.target,
            options.no_merge,
        );
        Ok(Stamp(xxhash_rust::xxh3::xxh3_128(recipe.as_bytes())))
    }
}

fn note_sources(file: &mut FileReport, sources: &[Header]) {
    (file.layer, file.input_space) = (sources[0].layer.clone(), Some(sources[0].space_name()));
    file.input_space_from = Some(sources[0].color_origin.name());
    file.repaired_pixels = sources.iter().map(|source| source.survey.repaired).sum();
    file.repaired_at.clone_from(&sources[0].survey.repaired_at);
}

fn note_result(file: &mut FileReport, rendered: &Rendered) {
    let OutputTag { tag, reason, .. } = &rendered.plan.output_tag;
    (file.output_tag, file.output_tag_from) = (Some(tag.to_string()), Some(*reason));
    file.device = Some(rendered.device.kind);
}
