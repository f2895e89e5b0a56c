//! One frame of a batch, from its input to its output.

use std::cell::{LazyCell, OnceCell};
use std::slice;

use super::run::Run;
use super::throttle::Permit;
use super::{Batch, Job};
use crate::chain::Target;
use crate::graph::OutputTag;
use crate::image::{Alpha, Header, Stamp, release_spare};
use crate::processor::{Frame, FrameFiles, Processor};
use crate::report::{FileReport, Status};
use crate::{Error, ImageFile, Result};

impl Run<'_> {
    /// Notes in `file` what it learns. `permit` waits until the frame may take memory.
    pub fn make<'p>(&self, index: usize, file: &mut FileReport, permit: impl Fn() -> &'p Permit<'p>) -> Result<Status> {
        let (job, Processor { chain, .. }) = (&self.batch.jobs[index], self.processor);
        let Batch { request, target, .. } = self.batch;
        let files = FrameFiles::open(chain, ImageFile::open(&job.source.path)?, job.source.frame)?;
        let decoded = OnceCell::new();
        let decode = || decoded.get_or_init(|| self.decode(&files)).as_ref().map_err(Error::clone);
        if self.meter.is_some() && !request.resume {
            // A bad frame is not worth metering the shot for.
            decode()?;
        }
        let metered = self.meter.as_ref().zip(job.in_shot).map(|(meter, place)| meter.ev(place, decode));
        let (ev, warnings) = metered.transpose()?.unzip();
        file.ev = ev;
        // Left until the file has decoded, so that a bad one is refused before all of it is hashed.
        let stamp = LazyCell::new(|| self.stamp(&files, ev));
        if request.resume && self.is_done(job, stamp.clone()?) {
            return Ok(Status::Skipped);
        }

        let permit = permit();
        let in_input = |error: Error| error.in_file(&job.source.path);
        let mut on_decoded = |sources: &[Header]| {
            permit.saw(sources.iter().map(|source| source.data_window.size.area()).sum());
            note_sources(file, sources);
            stamp.clone()
        };
        let early = job.dumps.is_empty().then(|| self.processor.render_while_decoding(&files, target)).flatten();
        let (stamp, has_alpha, rendered, frame) = match early {
            Some((rendered, source)) => (on_decoded(slice::from_ref(&source))?, source.declares_alpha, rendered, None),
            None => {
                self.carry_on()?;
                let frame = Frame { ev, ..decode()?.clone() };
                drop(decoded);
                let stamp = on_decoded(&frame.headers())?;
                self.carry_on()?;
                let rendered = self.processor.render(&frame, target.clone(), false).map_err(in_input)?;
                (stamp, frame.images[0].has_alpha(), rendered, Some(frame))
            }
        };
        let source_has_alpha = has_alpha && chain.encoding(target).1.keeps_alpha(rendered.format);
        file.warnings = [warnings.unwrap_or_default(), rendered.warnings.clone()].concat();
        file.device = Some(rendered.device.kind);
        let OutputTag { tag, reason, .. } = &rendered.plan.output_tag;
        (file.output_tag, file.output_tag_from) = (Some(tag.to_string()), Some(*reason));
        self.note_plan(index, &rendered);
        if let Some(warning) = file.warnings.first().filter(|_| request.strict) {
            return Err(in_input(Error::new(warning).hint("nothing was written, because of --strict")));
        }
        let stamp = if file.warnings.is_empty() { stamp } else { stamp.with_warnings() };
        if let Some(frame) = frame {
            for (texture, path) in chain.textures().zip(&job.dumps) {
                let dump =
                    self.processor.render(&frame, Target::Texture { name: texture.into(), flattened: false }, false)?;
                dump.encode(Alpha::UnlessOpaque, stamp)?.save(path)?;
            }
        }
        if index + 1 == self.batch.jobs.len() {
            // No frame is left to take the source's memory over.
            release_spare();
        }

        self.carry_on()?;
        match &self.stream {
            Some(stream) => stream.write(index, &rendered, source_has_alpha, stamp).map_err(in_input)?,
            None => rendered
                .encode(Alpha::UnlessOpaque, stamp)
                .map_err(|error| error.in_file(&job.output))?
                .save(&job.output)?,
        }
        Ok(Status::Written)
    }

    fn decode(&self, files: &FrameFiles) -> Result<Frame> {
        // Compiling is mostly one thread's work, so it hides behind the decoding. Only a lone frame may do that: a
        // pool's thread that waited for another frame's compiling could be the one that it needs.
        rayon::in_place_scope(|scope| {
            if self.batch.jobs.len() == 1 {
                scope.spawn(|_| self.processor.anticipate(files, &self.batch.target));
            }
            files.read(&self.processor.chain, &self.processor.options.read)
        })
    }

    fn is_done(&self, job: &Job, stamp: Stamp) -> bool {
        let stamps = if self.batch.request.strict { &[stamp][..] } else { &[stamp, stamp.with_warnings()] };
        [&job.output].into_iter().chain(&job.dumps).all(|path| Stamp::any_vouches(stamps, path))
    }

    /// A hash of all that decides the output, with no paths or times in it.
    fn stamp(&self, files: &FrameFiles, ev: Option<f64>) -> Result<Stamp> {
        let Processor { chain, options, .. } = self.processor;
        let recipe = format!(
            "{} {:x} {:x?} {:?} {:?} {:?} {:?} {} {ev:?} {:?} {}",
            env!("CARGO_PKG_VERSION"),
            chain.digest,
            files.digests()?,
            files.file_rules(chain),
            options.read.layer,
            options.read.space.map(|space| space.to_string()),
            options.read.alpha,
            files.number(),
            self.batch.target,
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
