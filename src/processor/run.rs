//! A frame's way through a chain.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::device::Device;
use super::executable::{Executable, Ran};
use super::metering::{Figures, Findings, Levels, Metering};
use super::rendered::{Finished, Rendered};
use crate::chain::{Chain, InvalidChain, Override, Sink, Wiring};
use crate::formats::ReadOptions;
use crate::graph::Drawing;
use crate::image::{Coverage, Encode, FileFormat};
use crate::pixels::{Pixels, Pool};
use crate::plan::{Plan, Task};
use crate::source::{Frame, Sources};
use crate::{Result, text};

/// How many plans stay compiled. Each may hold a GPU's textures.
const KEPT_PLANS: usize = 8;

/// How a [`Processor`] works.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How inputs are read.
    pub read: ReadOptions,
    /// Makes one step of each pass, as it is written.
    pub no_merge: bool,
    /// Times each step.
    pub profile: bool,
}

/// A result to ask a run for.
#[derive(Clone, Debug)]
pub struct Output {
    /// One of the chain's `[outputs]`. With none, it is the chain's `output`.
    pub name: Option<String>,
    /// The kind of file that it is made for.
    pub format: FileFormat,
}

impl From<FileFormat> for Output {
    fn from(format: FileFormat) -> Self {
        Self { name: None, format }
    }
}

/// Planning takes no thread pool, so any thread may wait for it.
type Planned = Arc<OnceLock<Result<Arc<Executable>>>>;

/// A chain, ready to run on a device. Any threads may share one.
pub struct Processor {
    pub(crate) chain: Chain,
    pub(crate) device: Device,
    pub(crate) options: Options,
    /// The memory for pixels, which each frame takes over from those before.
    pub(crate) pool: Pool,
    /// The most recently used comes last.
    plans: Mutex<Vec<(Wiring, Planned)>>,
    /// What the alpha of the last frame's inputs held, which is the best guess for the next.
    last_coverage: Mutex<Vec<Coverage>>,
    expected_frames: AtomicUsize,
}

impl Processor {
    /// Nothing is compiled until the first frame shows what is needed.
    pub fn new(chain: Chain, device: Device, options: Options) -> Self {
        Self {
            chain,
            device,
            options,
            pool: Pool::default(),
            plans: Mutex::default(),
            last_coverage: Mutex::default(),
            expected_frames: 1.into(),
        }
    }

    /// The same, taking over the memory that other processors have left in a pool.
    pub(crate) fn with_pool(self, pool: &Pool) -> Self {
        Self { pool: pool.clone(), ..self }
    }

    /// Says how many frames are to come, by which [`crate::DeviceKind::Auto`] chooses. Until then, one is expected.
    pub fn expect_frames(&self, count: usize) {
        if self.expected_frames.swap(count, Ordering::Relaxed) != count {
            self.plans.lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
    }

    /// The chain that it runs.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// Changes parameters, as `--set` does. The device and the memory are kept, and frames stay valid. After an error,
    /// nothing has changed.
    pub fn set(&mut self, overrides: &[Override]) -> Result<(), InvalidChain> {
        (self.chain, self.plans) = (self.chain.with(overrides)?, Mutex::default());
        Ok(())
    }

    /// Changes the chain in place.
    pub(crate) fn edit(&mut self, change: impl FnOnce(&mut Chain)) {
        change(&mut self.chain);
        self.plans = Mutex::default();
    }

    /// Opens an image, and the layers and files that the chain's `[inputs]` name. Each run decodes what it needs, by
    /// rows where it can, which is the quickest way for a frame that is run once.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Frame> {
        self.open_numbered(path.as_ref(), None)
    }

    pub(crate) fn open_numbered(&self, path: &Path, number: Option<i64>) -> Result<Frame> {
        Frame::open(&self.chain, path, number, &self.options.read, &self.pool)
    }

    /// Opens a frame and decodes it, for running many times.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Frame> {
        self.open(path)?.decoded(&self.pool)
    }

    /// Runs the chain, and converts the result to what a file of `format` holds.
    pub fn run(&self, frame: &Frame, format: FileFormat) -> Result<Rendered> {
        Ok(self.run_all(frame, &[format.into()])?.swap_remove(0))
    }

    /// Makes several outputs in one run, which does only once the work that they share. If every layer is read, each
    /// layer's outputs follow those of the layer before.
    pub fn run_all(&self, frame: &Frame, outputs: &[Output]) -> Result<Vec<Rendered>> {
        let sinks = outputs.iter().map(|output| self.chain.sink(output.name.as_deref(), Some(output.format)));
        let sinks: Vec<Sink> = sinks.collect::<Result<_>>()?;
        let sinks =
            if frame.bindings[0].layer.is_some() { Sink::for_each_layer(&sinks, frame.bindings.len()) } else { sinks };
        if sinks.is_empty() {
            return Ok(Vec::new());
        }
        let rendered = self.render(frame, &sinks, &Metering::default())?.rendered;
        frame.check_unchanged().map(|()| rendered)
    }

    /// Makes every sink's picture.
    pub(crate) fn render(&self, frame: &Frame, sinks: &[Sink], metering: &Metering) -> Result<Finished> {
        let steps = |plan: &Plan, findings: &Findings| {
            plan.steps_for(&plan.results().collect::<Vec<_>>(), &[], |reduction| findings.evs[reduction].is_some())
        };
        self.execute(frame, sinks, metering, steps, |plan, sources, ran, findings| {
            Finished::new(&self.chain, plan, sinks, sources, ran, findings, frame.fps)
        })
    }

    /// Runs a frame's plan only as far as one metering pass. The exposures of earlier ones come from `metering`.
    pub(crate) fn levels(&self, frame: &Frame, sinks: &[Sink], metering: &Metering, pass: &str) -> Result<Levels> {
        let steps = |plan: &Plan, findings: &Findings| {
            let meters: Vec<_> =
                plan.meters().filter(|(_, id)| id.pass == pass).map(|(reduction, _)| reduction).collect();
            plan.steps_for(&[], &meters, |reduction| findings.evs[reduction].is_some())
        };
        self.execute(frame, sinks, metering, steps, |_, _, _, findings| Ok(findings.levels_of(pass)))
    }

    /// Runs a chain of [`Chain::of_recipe`] for its figures, and for the floats of its result if it `wants_pixels`.
    pub(crate) fn measure(&self, frame: &Frame, wants_pixels: bool) -> Result<(Figures, Option<Arc<Pixels>>)> {
        let sink = self.chain.sink(None, Some(FileFormat::Exr))?;
        let sink = Sink { encode: Encode { depth: Some(32), ..sink.encode }, ..sink };
        let result = |plan: &Plan| plan.results().next().filter(|_| wants_pixels);
        let steps = |plan: &Plan, _: &Findings| plan.steps_for(result(plan).as_slice(), &plan.figures(), |_| false);
        self.execute(frame, &[sink], &Metering::default(), steps, |plan, _, ran, findings| {
            Ok((findings.figures(), result(plan).and_then(|texture| ran.executed.textures[texture].clone())))
        })
    }

    /// Decodes, plans, and runs the `steps` that are wanted.
    fn execute<T>(
        &self,
        frame: &Frame,
        sinks: &[Sink],
        metering: &Metering,
        steps: impl Fn(&Plan, &Findings) -> Vec<bool>,
        finish: impl FnOnce(&Arc<Plan>, &Sources, Ran, Findings) -> Result<T>,
    ) -> Result<T> {
        let mut sources = self.sources(frame, sinks)?;
        sources.decode_uncertain()?;
        loop {
            let executable = self.ready(frame, &mut sources)?;
            let mut findings = Findings::new(&self.chain, &executable.plan, frame, metering);
            let steps = steps(&executable.plan, &findings);
            let task = Task { steps: &steps, host: &mut findings, pool: &self.pool, profile: self.options.profile };
            let ran = executable.run(&sources, self.drawings(&executable.plan, frame)?, task);
            // Once a guess has been wrong, nothing is guessed, so this goes round at most twice.
            if sources.confirm()? {
                *self.last_coverage() = sources.each().map(|(_, header, _)| header.coverage).collect();
                return ran
                    .and_then(|ran| finish(&executable.plan, &sources, ran, findings))
                    .map_err(|error| frame.blame(error));
            }
        }
    }

    fn drawings(&self, plan: &Plan, frame: &Frame) -> Result<Vec<Arc<Pixels>>> {
        let draw = |drawing: &Drawing| {
            let pass = self.chain.passes.iter().find(|pass| pass.name == drawing.pass);
            let caption = pass.and_then(|pass| pass.recipe.caption.as_ref()).expect("the plan is the chain's");
            let filled = caption
                .text(&frame.facts())
                .map_err(|error| frame.blame(error.context(format_args!("pass `{}`", drawing.pass))))?;
            caption.draw(&filled, drawing, &self.pool).map(Arc::new)
        };
        plan.drawings.iter().map(draw).collect()
    }

    pub(crate) fn sources<'a>(&'a self, frame: &'a Frame, sinks: &'a [Sink]) -> Result<Sources<'a>> {
        let earlier = self.last_coverage().clone();
        Sources::new(frame, &self.chain, sinks, &earlier, self.options.read.max_pixels, &self.pool)
    }

    /// Decodes what a plan cannot stream, and plans again until that has told nothing new.
    fn ready(&self, frame: &Frame, sources: &mut Sources) -> Result<Arc<Executable>> {
        loop {
            let wiring = sources.wiring();
            let executable = self.executable(&wiring).map_err(|error| frame.blame(error))?;
            // Compiling is mostly one thread's work, so it hides behind the decoding.
            rayon::in_place_scope(|scope| {
                if executable.awaits_compiling() {
                    scope.spawn(|_| executable.compile());
                }
                sources.decode_or_stream(|inputs, band_rows| executable.can_stream(inputs, band_rows))
            })?;
            if sources.wiring() == wiring {
                return Ok(executable);
            }
        }
    }

    pub(crate) fn executable(&self, wiring: &Wiring) -> Result<Arc<Executable>> {
        let planned = {
            let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
            let known = plans.iter().position(|(known, _)| known == wiring).map(|index| plans.remove(index));
            if plans.len() == KEPT_PLANS {
                plans.remove(0);
            }
            plans.push(known.unwrap_or_else(|| (wiring.clone(), Planned::default())));
            plans[plans.len() - 1].1.clone()
        };
        let plan = || {
            let plan = self.chain.plan(wiring, !self.options.no_merge, self.options.read.max_pixels)?;
            log::info!("planned {} for {}", text::count(plan.steps.len(), "step"), wiring.inputs[0].1.size);
            Ok(Arc::new(Executable::new(plan, &self.device, self.expected_frames.load(Ordering::Relaxed))))
        };
        planned.get_or_init(plan).clone()
    }

    fn last_coverage(&self) -> MutexGuard<'_, Vec<Coverage>> {
        self.last_coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
