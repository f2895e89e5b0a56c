//! Runs a chain on frames, planning and compiling once for each kind of frame.

mod device;
mod early;
mod forecast;
mod frame;
mod warnings;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

pub use device::{Device, DeviceKind, DeviceReport};
pub use forecast::Forecast;
pub use frame::{Frame, FrameFiles};

use crate::Result;
use crate::chain::{Chain, Target};
use crate::color::{ColorState, Transfer};
use crate::graph::InputSpec;
use crate::image::{
    Alpha, Coverage, Encode, FileFormat, Header, Image, ImageFile, ReadOptions, Rect, Stamp, Survey, Writer,
};
use crate::plan::Plan;
use crate::shader::FrameValues;
use device::{Executable, Executed};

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

/// What a plan depends on, besides the chain.
#[derive(PartialEq)]
struct PlanKey {
    inputs: Vec<InputSpec>,
    target: Target,
    is_for_metering: bool,
}

type Planned = Arc<OnceLock<Result<Arc<Executable>>>>;

/// A chain, ready to run on a device. Several threads may share one, but not those of one rayon pool, as it waits
/// on locks.
pub struct Processor {
    pub(crate) chain: Chain,
    pub(crate) device: Device,
    pub(crate) options: Options,
    /// The most recently used comes last.
    plans: Mutex<Vec<(PlanKey, Planned)>>,
    /// What the last frame's alpha held, which is the best guess for the next.
    last_coverage: Mutex<Option<Coverage>>,
}

/// A finished picture, and how it was made.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// In the colour space and sample type of the format that it was made for.
    pub image: Image,
    /// What ran it.
    pub device: DeviceReport,
    /// What went less than well: repaired pixels, clipped highlights, a GPU that failed.
    pub warnings: Vec<String>,
    /// The exposure that `auto_exposure` used, in stops.
    pub ev: Option<f64>,
    /// From handing the pixels to the device until they were back.
    pub elapsed: Duration,
    /// How long each step took. On a GPU it is empty unless profiling is on.
    pub step_times: Vec<Duration>,
    pub(crate) plan: Arc<Plan>,
    pub(crate) format: FileFormat,
    pub(crate) settings: Encode,
}

impl Processor {
    /// Nothing is compiled until the first frame shows what is needed.
    pub fn new(chain: Chain, device: Device, options: Options) -> Self {
        Self { chain, device, options, plans: Mutex::default(), last_coverage: Mutex::default() }
    }

    /// The chain that it runs.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// Reads an image, and the layers and files that the chain's `[inputs]` name.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Frame> {
        let files = FrameFiles::open(&self.chain, ImageFile::open(path)?, None)?;
        let frame = files.read(&self.chain, &self.options.read)?;
        files.check_unchanged().map(|()| frame)
    }

    /// Runs the chain, and converts the result to what a file of `format` holds.
    pub fn run(&self, frame: &Frame, format: FileFormat) -> Result<Rendered> {
        self.render(frame, Target::File(format), false)
    }

    /// The average level of a frame as the metering pass sees it. It is always found on the CPU, so that every machine
    /// of a farm gets the same number.
    pub(crate) fn level(&self, frame: &Frame, target: &Target) -> Result<Option<f64>> {
        let (source, flattened) = (&frame.images[0], self.chain.is_flattened(target));
        let meter = self.chain.meter().filter(|(_, pass)| !pass.is_skipped(source.header.is_finished()));
        let Some((meter, texture)) = meter.map(|(meter, pass)| (meter, &pass.reads[0])) else { return Ok(None) };
        let ColorState { space, straight, .. } = source.header.color;
        if *texture == self.chain.source && space.is_some_and(|space| space.transfer == Transfer::Linear) && !straight {
            return Ok(meter.level(source, flattened));
        }
        let metered = self.render(frame, Target::Texture { name: texture.into(), flattened }, true)?;
        Ok(meter.level(&metered.image, flattened))
    }

    pub(crate) fn render(&self, frame: &Frame, target: Target, is_for_metering: bool) -> Result<Rendered> {
        let ev = match (self.chain.meter().filter(|_| !is_for_metering), frame.ev) {
            (None, _) => None,
            (Some(_), Some(ev)) => Some(ev),
            (Some((meter, _)), None) => Some(meter.ev(self.level(frame, &target)?.map(|level| (level, 1.0)))),
        };
        let keeps_data_window = self.chain.encoding(&target).0 == FileFormat::Exr;
        let canvases = frame.on_canvas(&self.chain, keeps_data_window, self.options.read.max_pixels)?;
        *self.last_coverage() = Some(frame.images[0].header.coverage);
        let inputs = canvases.iter().map(InputSpec::of).collect();
        let executable = self.executable(PlanKey { inputs, target: target.clone(), is_for_metering })?;
        let inputs: Vec<_> = canvases.iter().map(|image| image.pixels.clone()).collect();
        let executed = executable.run(&inputs, None, frame_values(frame.number, ev), self.options.profile)?;
        self.finish(executed, &executable.plan, &target, &frame.headers(), canvases[0].header.data_window, ev)
    }

    /// Makes a picture of what a device gave back for a canvas.
    fn finish(
        &self,
        executed: Executed,
        plan: &Arc<Plan>,
        target: &Target,
        sources: &[Header],
        canvas: Rect,
        ev: Option<f64>,
    ) -> Result<Rendered> {
        let Executed { pixels, device, fell_back, times: step_times, elapsed } = executed;
        let (format, settings) = self.chain.encoding(target);
        let (mut header, data_window) = result_header(&sources[0], canvas, plan);
        if let Some(origin) = &mut header.exr {
            origin.is_untouched = plan.steps.is_empty() && sources[0].survey.repaired == 0;
        }
        let headroom = plan.output_traits.headroom;
        let gain_since_source = headroom.map(|room| room.gain * if room.metered { gain(ev).into() } else { 1.0 });
        header.metadata.exposure = header.metadata.exposure.zip(gain_since_source).map(|(old, gain)| old * gain);
        let opaque = plan.output.channels == 3 || pixels.is_opaque();
        header.coverage = if opaque { Coverage::Opaque } else { Coverage::Matte };
        let image = Image { pixels, header, opaque };
        let image = image.rewindowed(match format {
            // Light that a filter has spread past the data window is kept.
            FileFormat::Exr if plan.filters => image.window_around(data_window),
            FileFormat::Exr => data_window,
            _ => image.header.display_window,
        })?;
        let fallback = fell_back.then(|| format!("{}, so the CPU engine did the work", device.reason));
        let warnings = warnings::of(&self.chain, plan, sources, gain(ev)).into_iter().chain(fallback).collect();
        Ok(Rendered { image, device, warnings, ev, elapsed, step_times, plan: plan.clone(), format, settings })
    }

    fn executable(&self, key: PlanKey) -> Result<Arc<Executable>> {
        let (inputs, target, is_for_metering) = (key.inputs.clone(), key.target.clone(), key.is_for_metering);
        let planned = {
            let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
            let known = plans.iter().position(|(known, _)| *known == key).map(|index| plans.remove(index).1);
            if plans.len() == KEPT_PLANS {
                plans.remove(0);
            }
            let planned = known.unwrap_or_default();
            plans.push((key, planned.clone()));
            planned
        };
        let plan = || {
            let plan = self.chain.plan(&inputs, &target, !self.options.no_merge, self.options.read.max_pixels)?;
            let device = if is_for_metering { Device::start(DeviceKind::Cpu, None) } else { self.device.clone() };
            Ok(Arc::new(Executable::new(plan, device)))
        };
        planned.get_or_init(plan).clone()
    }
}

fn gain(ev: Option<f64>) -> f32 {
    ev.unwrap_or(0.0).exp2() as f32
}

fn frame_values(number: i64, ev: Option<f64>) -> FrameValues {
    FrameValues { number: number as i32, gain: gain(ev) }
}

/// The header of a plan's result, and the data window that an EXR of it gets.
fn result_header(source: &Header, canvas: Rect, plan: &Plan) -> (Header, Rect) {
    let traits = &plan.output_traits;
    let [x, y] = traits.frame_origin.map(|corner| corner.round() as i64);
    let frame = Rect { x, y, size: traits.frame_size.map(|side| side.round().max(1.0) as usize).into() };
    let header = Header {
        color: plan.output_color,
        foreign: plan.output_foreign.clone(),
        tag: plan.output_tag.tag.clone(),
        mastering: plan.output_tag.mastering,
        warnings: Vec::new(),
        pixel_aspect: traits.pixel_aspect,
        declares_alpha: false,
        survey: Survey::default(),
        ..source.clone()
    };
    if traits.size == canvas.size && frame == source.display_window.relative_to(canvas) {
        return (Header { data_window: canvas, ..header }, source.data_window);
    }
    let data_window = Rect::at_origin(traits.size).relative_to(frame);
    (Header { data_window, display_window: Rect::at_origin(frame.size), ..header }, data_window)
}

impl Rendered {
    /// Writes the file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.writer(Stamp(0)).save(path.as_ref())
    }

    pub(crate) fn writer(&self, stamp: Stamp) -> Writer<'_> {
        Writer { image: &self.image, format: self.format, settings: &self.settings, alpha: Alpha::UnlessOpaque, stamp }
    }
}
