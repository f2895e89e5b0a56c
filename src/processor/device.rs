//! Which device runs a plan, and the fall back from a GPU to the CPU engine.

use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::gpu::{self, Gpu};
use crate::image::{Feed, Pixels};
use crate::memory::Need;
use crate::plan::{Ledger, Plan};
use crate::shader::FrameValues;
use crate::{Error, Result, cpu, text};

/// What to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceKind {
    /// A hardware GPU where there is one and it can do the work, else the CPU engine.
    #[default]
    Auto,
    /// wgpu, on any adapter, software ones too.
    Gpu,
    /// The built-in engine.
    Cpu,
}

impl FromStr for DeviceKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        text::choose("device", name, &[("auto", Self::Auto), ("gpu", Self::Gpu), ("cpu", Self::Cpu)])
    }
}

/// A device that is starting or has started. Clones share it.
#[derive(Clone, Debug)]
pub struct Device {
    kind: DeviceKind,
    /// Of rayon's global pool.
    threads: usize,
    gpu: Arc<OnceLock<Result<Arc<Gpu>>>>,
}

/// What ran a frame, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DeviceReport {
    /// `gpu` or `cpu`.
    pub kind: &'static str,
    /// The adapter's name, or a description of the engine.
    pub name: String,
    /// Why this one.
    pub reason: String,
}

impl Device {
    /// Returns at once: a GPU starts on a thread of its own, while the first file decodes.
    /// Naming an adapter, by part of its name, asks for a GPU. Configure rayon's global pool before this.
    pub fn start(kind: DeviceKind, adapter: Option<&str>) -> Self {
        let kind = if kind == DeviceKind::Auto && adapter.is_some() { DeviceKind::Gpu } else { kind };
        let gpu = Arc::new(OnceLock::new());
        let (opened, adapter) = (gpu.clone(), adapter.map(String::from));
        match kind {
            DeviceKind::Cpu => drop(gpu.set(Err(Error::new("it was asked for")))),
            DeviceKind::Auto if !gpu::may_have_hardware() => {
                drop(gpu.set(Err(Error::new("no hardware GPU was found"))))
            }
            _ => drop(std::thread::spawn(move || {
                opened.set(Gpu::open(adapter.as_deref(), kind == DeviceKind::Auto).map(Arc::new))
            })),
        }
        Self { kind, threads: rayon::current_num_threads(), gpu }
    }

    /// Waits for the device, and fails if a GPU was asked for and none starts.
    pub fn ready(&self) -> Result<DeviceReport> {
        match self.gpu.wait() {
            Ok(gpu) => {
                let reason = if self.kind == DeviceKind::Gpu { "it was asked for" } else { "a hardware GPU was found" };
                Ok(DeviceReport { kind: "gpu", name: gpu.info.name.clone(), reason: reason.into() })
            }
            Err(error) => self.fall_back(error),
        }
    }

    /// Whether a GPU was asked for, and is known not to start.
    pub(crate) fn has_failed(&self) -> bool {
        self.kind == DeviceKind::Gpu && self.gpu.get().is_some_and(Result::is_err)
    }

    /// Whether the CPU engine is known to be the device, without waiting.
    pub(crate) fn is_cpu(&self) -> bool {
        self.kind != DeviceKind::Gpu && self.gpu.get().is_some_and(Result::is_err)
    }

    /// The report for the CPU engine standing in after `error`, unless that is not allowed.
    fn fall_back(&self, error: &Error) -> Result<DeviceReport> {
        if self.kind == DeviceKind::Gpu {
            return Err(error.clone());
        }
        Ok(DeviceReport {
            kind: "cpu",
            name: format!("built-in engine, {}", text::count(self.threads, "thread")),
            reason: error.message().into(),
        })
    }
}

/// A plan, and whatever has been compiled from it.
pub struct Executable {
    pub plan: Arc<Plan>,
    device: Device,
    on_gpu: OnceLock<Result<gpu::Program>>,
    on_cpu: OnceLock<Result<cpu::Engine>>,
    /// Once the GPU has failed at this plan, it is not tried again.
    gpu_failure: OnceLock<Error>,
}

pub struct Executed {
    pub pixels: Arc<Pixels>,
    pub device: DeviceReport,
    /// Whether the CPU engine stood in for a GPU that failed.
    pub fell_back: bool,
    /// For each step.
    pub times: Vec<Duration>,
    pub elapsed: Duration,
}

impl Executable {
    pub fn new(plan: Plan, device: Device) -> Self {
        Self {
            plan: Arc::new(plan),
            device,
            on_gpu: OnceLock::new(),
            on_cpu: OnceLock::new(),
            gpu_failure: OnceLock::new(),
        }
    }

    /// Whether there are steps to run, and it is already known that the CPU engine will run them.
    pub fn is_for_engine(&self) -> bool {
        !self.plan.steps.is_empty() && self.device.is_cpu()
    }

    /// The memory that a run takes, besides its inputs and its output. A GPU's own memory does not count.
    pub fn need(&self) -> Need {
        let ledger = Ledger::of(&self.plan);
        let on_gpu = match self.device.gpu.get() {
            Some(Err(_)) => 0,
            Some(Ok(gpu)) if gpu.info.hardware => ledger.transfer_bytes,
            // A software adapter keeps its textures in the machine's memory.
            _ => ledger.transfer_bytes.saturating_add(ledger.peak_bytes),
        };
        cpu::need(&self.plan).max(Need::shared(on_gpu))
    }

    pub fn engine(&self) -> Result<&cpu::Engine> {
        self.on_cpu.get_or_init(|| cpu::Engine::new(&self.plan)).as_ref().map_err(Error::clone)
    }

    /// Only the CPU engine takes a feed in place of the inputs.
    pub fn run(
        &self,
        inputs: &[Arc<Pixels>],
        feed: Option<&Feed>,
        values: FrameValues,
        profile: bool,
    ) -> Result<Executed> {
        let started = Instant::now();
        let mut device = self.device.ready()?;
        let executed = |pixels, times, device, fell_back| {
            Ok(Executed { pixels, device, fell_back, times, elapsed: started.elapsed() })
        };
        if self.plan.steps.is_empty() {
            return executed(inputs[0].clone(), Vec::new(), device, false);
        }
        if let Ok(gpu) = self.device.gpu.wait() {
            let program = self
                .gpu_failure
                .get()
                .map_or_else(|| self.on_gpu.get_or_init(|| gpu::Program::new(gpu, &self.plan)).as_ref(), Err);
            match program.map_err(Error::clone).and_then(|program| program.run(&self.plan, inputs, values, profile)) {
                Ok((pixels, times)) => return executed(Arc::new(pixels), times, device, false),
                Err(error) => device = self.device.fall_back(&error).inspect(|_| drop(self.gpu_failure.set(error)))?,
            }
        }
        let (pixels, times) = self.engine()?.run(inputs, feed, values)?;
        executed(pixels, times, device, self.gpu_failure.get().is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Chain, ColorSpace, FileFormat, Frame, Image, Options, Processor, Size};

    fn any_gpu() -> Option<Gpu> {
        let gpu = Gpu::open(None, false).inspect_err(|error| eprintln!("skipped: {error}")).ok();
        assert!(gpu.is_some() || std::env::var_os("POSTFX_REQUIRE_GPU").is_none());
        gpu
    }

    #[test]
    fn a_lost_gpu_is_an_error_or_under_auto_hands_over_to_the_engine() {
        let grey = |light| Image::from_rgba(Size::new(1, 1), &[[light, light, light, 1.0]], ColorSpace::LINEAR_REC709);
        for kind in [DeviceKind::Gpu, DeviceKind::Auto] {
            let Some(gpu) = any_gpu().map(Arc::new) else { return };
            let device = Device { kind, threads: 1, gpu: Arc::new(Ok(gpu.clone()).into()) };
            let processor = Processor::new(Chain::load("reinhard", &[]).unwrap(), device, Options::default());
            let run = |light| processor.run(&Frame::from(grey(light).unwrap()), FileFormat::Exr);
            assert_eq!(run(1.0).unwrap().device.kind, "gpu");
            gpu.lose();
            match run(3.0) {
                Err(error) => assert!(kind == DeviceKind::Gpu && error.message().contains("GPU failed"), "{error}"),
                Ok(rendered) => {
                    assert_eq!((kind, rendered.device.kind), (DeviceKind::Auto, "cpu"));
                    assert_eq!(rendered.image.to_rgba(), [[0.75, 0.75, 0.75, 1.0]]);
                    assert!(rendered.warnings[0].contains("CPU engine"));
                }
            }
        }
    }

    #[test]
    fn hardware_paths_give_what_the_engine_does() {
        let Some(mut gpu) = any_gpu() else { return };
        // Only hardware gets tiles and timestamps.
        gpu.info.hardware = true;
        let tiling = Device { kind: DeviceKind::Gpu, threads: 1, gpu: Arc::new(Ok(Arc::new(gpu)).into()) };
        let (size, mut random) = (Size::new(501, 283), fastrand::Rng::with_seed(3));
        let pixels: Vec<_> = (0..size.area()).map(|_| [(); 4].map(|()| random.f32())).collect();
        let frame = Frame::from(Image::from_rgba(size, &pixels, ColorSpace::LINEAR_REC709).unwrap());
        for (karis, radius) in [(false, 1.0), (true, 2.5)] {
            let chain = format!(
                "pass = [{{ effect = 'downsample', karis = {karis} }}, {{ effect = 'upsample', radius = {radius} }}]"
            );
            let [tiled, plain] = [tiling.clone(), Device::start(DeviceKind::Cpu, None)].map(|device| {
                let options = Options { profile: true, ..Options::default() };
                let processor = Processor::new(Chain::parse(&chain, &[]).unwrap(), device, options);
                let rendered = processor.run(&frame, FileFormat::Exr).unwrap();
                assert_eq!(rendered.step_times.len(), 2);
                rendered.image.to_rgba().into_flattened()
            });
            assert!(tiled.iter().zip(plain).all(|(tiled, plain)| (tiled - plain).abs() < 1e-5), "{chain}");
        }
    }
}
