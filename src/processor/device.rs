//! Which device runs a plan, and the fall back from a GPU to the CPU engine.

use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::estimate::Estimate;
use crate::gpu::{self, Gpu};
use crate::{Error, Result, text};

/// What to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceKind {
    /// Whichever of a hardware GPU and the CPU engine is estimated to finish sooner, and can do the work.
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
    /// The GPU once it has started, or why there is none.
    pub(super) gpu: Arc<OnceLock<Result<Arc<Gpu>>>>,
    /// Whether `gpu` has been set, or soon will be.
    is_started: Arc<AtomicBool>,
    /// Why a GPU runs the work, if one does.
    reason: String,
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
    /// Returns at once: a GPU starts on a thread of its own, while the first file decodes. For [`DeviceKind::Auto`] it
    /// starts only once a plan is found to be worth it.
    /// Naming an adapter, by part of its name, asks for a GPU. Configure rayon's global pool before this.
    pub fn start(kind: DeviceKind, adapter: Option<&str>) -> Self {
        let kind = if kind == DeviceKind::Auto && adapter.is_some() { DeviceKind::Gpu } else { kind };
        let (threads, reason) = (rayon::current_num_threads(), "it was asked for".into());
        let device = Self { kind, threads, gpu: Arc::default(), is_started: Arc::default(), reason };
        match kind {
            DeviceKind::Cpu => device.on_cpu("it was asked for"),
            DeviceKind::Auto if !gpu::may_have_hardware() => device.on_cpu("no hardware GPU was found"),
            DeviceKind::Auto => device,
            DeviceKind::Gpu => device.on_gpu(adapter, "it was asked for".into()),
        }
    }

    fn on_cpu(&self, reason: impl ToString) -> Self {
        Self { gpu: Arc::new(Err(Error::new(reason)).into()), is_started: Arc::new(true.into()), ..self.clone() }
    }

    fn on_gpu(&self, adapter: Option<&str>, reason: String) -> Self {
        if !self.is_started.swap(true, Ordering::Relaxed) {
            let (opened, adapter, is_auto) =
                (self.gpu.clone(), adapter.map(String::from), self.kind == DeviceKind::Auto);
            std::thread::spawn(move || opened.set(Gpu::open(adapter.as_deref(), is_auto).map(Arc::new)));
        }
        Self { reason, ..self.clone() }
    }

    /// The device for one plan. Its `estimate` is asked for only if there is a choice, and fails if the engine cannot run it.
    pub(super) fn settled(&self, estimate: impl FnOnce() -> Result<Estimate>) -> Self {
        if self.kind != DeviceKind::Auto || self.is_cpu() {
            return self.clone();
        }
        match estimate() {
            Ok(estimate) if estimate.favours_gpu() => self.on_gpu(None, estimate.reason()),
            Ok(estimate) => self.on_cpu(estimate.reason()),
            Err(_) => self.on_gpu(None, "the engine cannot run this chain".into()),
        }
    }

    /// Waits for the device, and fails if a GPU was asked for and none starts.
    pub fn ready(&self) -> Result<DeviceReport> {
        if !self.is_started.load(Ordering::Relaxed) {
            return self.fall_back(&Error::new("nothing has been worth starting a GPU for"));
        }
        match self.gpu.wait() {
            Ok(gpu) => Ok(DeviceReport { kind: "gpu", name: gpu.info.name.clone(), reason: self.reason.clone() }),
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

#[cfg(test)]
impl Device {
    pub(super) fn with_gpu(kind: DeviceKind, gpu: Arc<Gpu>) -> Self {
        Self { kind, gpu: Arc::new(Ok(gpu).into()), ..Self::start(DeviceKind::Cpu, None) }
    }
}
