//! Finds adapters.

use serde::Serialize;
use wgpu::{Backends, DeviceType};

use crate::{Error, Result, text};

/// A GPU, or a driver that stands in for one, as wgpu reaches it.
#[derive(Clone, Debug, Serialize)]
pub struct AdapterInfo {
    /// What `--adapter` matches against.
    pub name: String,
    /// The graphics API, such as `vulkan`.
    pub backend: String,
    /// False for a software renderer.
    pub hardware: bool,
    /// The driver's name and version.
    pub driver: String,
    /// The longest side of a texture, in pixels.
    pub max_side: u32,
}

impl AdapterInfo {
    pub(super) fn of(adapter: &wgpu::Adapter) -> Self {
        let info = adapter.get_info();
        Self {
            name: info.name,
            backend: info.backend.to_string(),
            hardware: info.device_type != DeviceType::Cpu,
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            max_side: adapter.limits().max_texture_dimension_2d,
        }
    }
}

/// OpenGL is slow to start and usually shows the same cards again, so it is asked last.
const TIERS: [Backends; 2] = [Backends::PRIMARY, Backends::SECONDARY];

/// The adapters that can run compute shaders, best first.
fn enumerate(tier: Backends) -> Vec<wgpu::Adapter> {
    let backends = tier & Backends::from_env().unwrap_or(Backends::all());
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let mut adapters = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    adapters
        .retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

/// Every adapter that postfx can run on, in the order that it prefers them.
pub fn adapters() -> Vec<AdapterInfo> {
    TIERS.into_iter().flat_map(enumerate).map(|adapter| AdapterInfo::of(&adapter)).collect()
}

pub(super) fn choose(name: Option<&str>, hardware_only: bool) -> Result<wgpu::Adapter> {
    let mut seen = Vec::new();
    for adapter in TIERS.into_iter().flat_map(enumerate) {
        let info = AdapterInfo::of(&adapter);
        if name.is_none_or(|name| info.name.to_lowercase().contains(&name.to_lowercase()))
            && (info.hardware || !hardware_only)
        {
            return Ok(adapter);
        }
        seen.push(info.name);
    }
    Err(match name {
        _ if hardware_only => Error::new("no hardware GPU was found"),
        Some(name) if !seen.is_empty() => Error::new(format!("no GPU adapter's name holds `{name}`"))
            .hint(format!("the adapters are {}", text::list(seen))),
        _ => Error::new("no GPU adapter was found")
            .hint("install a Vulkan, Metal or DirectX 12 driver, or use --device cpu"),
    })
}

/// False if there is certainly no hardware GPU. It spares loading a software driver only to reject it.
pub fn may_have_hardware() -> bool {
    if !cfg!(target_os = "linux") {
        return true;
    }
    // Every driver reaches its card through one of these: DRM, NVIDIA's own, Tegra's, WSL's, Mali's and Adreno's.
    let has_render_node = std::fs::read_dir("/dev/dri")
        .into_iter()
        .flatten()
        .flatten()
        .any(|node| node.file_name().to_string_lossy().starts_with("renderD"));
    has_render_node
        || ["/dev/nvidiactl", "/dev/nvmap", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"]
            .iter()
            .any(|node| std::path::Path::new(node).exists())
}
