//! A plan and what has been compiled from it, and the fall back from a GPU to the CPU engine.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::device::{Device, DeviceReport};
use super::estimate::Estimate;
use crate::memory::Need;
use crate::pixels::Pixels;
use crate::plan::{Executed, Ledger, Plan, Task};
use crate::source::Sources;
use crate::{Error, Result, cpu, gpu};

pub struct Executable {
    pub plan: Arc<Plan>,
    device: Device,
    on_gpu: OnceLock<Result<gpu::Program>>,
    on_cpu: OnceLock<Result<cpu::Engine>>,
    /// Once the GPU has failed at this plan, it is not tried again.
    gpu_failure: OnceLock<Error>,
}

/// What a device gave back, and which it was.
pub struct Ran {
    pub executed: Executed,
    pub device: DeviceReport,
    /// Whether the CPU engine stood in for a GPU that failed.
    pub fell_back: bool,
    pub elapsed: Duration,
}

impl Executable {
    /// For a plan that will be run on so many frames.
    pub fn new(plan: Plan, device: &Device, frames: usize) -> Self {
        let on_cpu = OnceLock::new();
        let device = device.settled(|| {
            let engine = on_cpu.get_or_init(|| cpu::Engine::new(&plan)).as_ref().map_err(Error::clone)?;
            Ok(Estimate::new(&plan, engine.additions(), frames, device.threads))
        });
        Self { plan: Arc::new(plan), device, on_gpu: OnceLock::new(), on_cpu, gpu_failure: OnceLock::new() }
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

    /// Whether these inputs can be decoded as their rows are needed, in bands of so many. If not, it says why.
    pub fn can_stream(&self, inputs: &[usize], band_rows: usize) -> Result<(), &'static str> {
        if self.device.is_cpu() {
            cpu::can_stream(&self.plan, inputs, band_rows)
        } else {
            Err("a GPU takes whole textures")
        }
    }

    /// Whether it is known that the CPU engine will run it, and that has not compiled it yet.
    pub fn awaits_compiling(&self) -> bool {
        self.device.is_cpu() && self.on_cpu.get().is_none()
    }

    /// Compiles for the CPU engine ahead of a run, which will report any failure.
    pub fn compile(&self) {
        let _ = self.engine();
    }

    fn engine(&self) -> Result<&cpu::Engine> {
        self.on_cpu.get_or_init(|| cpu::Engine::new(&self.plan)).as_ref().map_err(Error::clone)
    }

    /// `drawn` has the pixels of each of the plan's drawings.
    pub fn run(&self, sources: &Sources, drawn: Vec<Arc<Pixels>>, task: Task) -> Result<Ran> {
        let whole: Vec<_> = sources.whole()?.into_iter().chain(drawn.into_iter().map(Some)).collect();
        let (plan, started) = (&*self.plan, Instant::now());
        let mut device = self.device.ready()?;
        if let Ok(gpu) = self.device.gpu.wait()
            && !plan.steps.is_empty()
        {
            let compiled = || self.on_gpu.get_or_init(|| gpu::Program::new(gpu, plan)).as_ref();
            let program = self.gpu_failure.get().map_or_else(compiled, Err).map_err(Error::clone);
            let inputs: Vec<_> = whole.iter().flatten().cloned().collect();
            match program.and_then(|program| program.run(plan, &inputs, Task { host: &mut *task.host, ..task })) {
                Ok(executed) => return Ok(Ran { executed, device, fell_back: false, elapsed: started.elapsed() }),
                Err(error) => {
                    // Each device's hint would send the user to the other.
                    if let Err(refusal) = self.engine() {
                        let message = format!("{}; and {}", error.message(), refusal.message());
                        return Err(Error::of_kind(error.kind(), message)
                            .hint("neither device can run this, so change the shader"));
                    }
                    device = self.device.fall_back(&error).inspect(|_| drop(self.gpu_failure.set(error)))?;
                }
            }
        }
        let executed = self.engine()?.run(plan, &whole, &sources.streams(), task)?;
        Ok(Ran { executed, device, fell_back: self.gpu_failure.get().is_some(), elapsed: started.elapsed() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Gpu;
    use crate::{Chain, ColorSpace, DeviceKind, FileFormat, Frame, Image, Options, Processor, Size};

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
            let device = Device::with_gpu(kind, gpu.clone());
            let processor = Processor::new(
                Chain::load("reinhard", &[crate::Override::pass("blur")]).unwrap(),
                device,
                Options::default(),
            );
            processor.expect_frames(usize::MAX);
            let run = |light| processor.run(&Frame::from(grey(light).unwrap()), FileFormat::Exr);
            assert_eq!(run(1.0).unwrap().device.kind, "gpu");
            gpu.lose();
            match run(3.0) {
                Err(error) => assert!(kind == DeviceKind::Gpu && error.message().contains("GPU failed"), "{error}"),
                Ok(rendered) => {
                    assert_eq!((kind, rendered.device.kind), (DeviceKind::Auto, "cpu"));
                    assert!((rendered.image.to_rgba()[0][0] - 0.75).abs() < 1e-6);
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
        let tiling = Device::with_gpu(DeviceKind::Gpu, Arc::new(gpu));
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
