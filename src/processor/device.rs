//! Which device runs a plan, and the fall back from a GPU to the CPU engine.

use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use serde::Serialize;

use crate::gpu::{self, Gpu};
use crate::{Error, Result, text};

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
    pub(super) kind: DeviceKind,
    /// Of rayon's global pool.
    pub(super) threads: usize,
    pub(super) gpu: Arc<OnceLock<Result<Arc<Gpu>>>>,
}

/// What ran a frame, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DeviceReport {
    /// `gpu` or `cpu`.
    pub kind: &'static str,
    /// The adapter's name, or a description of the engine.
    pub name: String,
    /// Why this device was chosen.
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
    pub(super) fn fall_back(&self, error: &Error) -> Result<DeviceReport> {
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
