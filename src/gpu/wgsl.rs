//! The WGSL that a GPU needs around a step, and the modules made of it.

use std::borrow::Cow;
use std::fmt::Write;

use super::Gpu;
use crate::cpu::{Component, Varyings};
use crate::graph::Format;
use crate::pixels::Sample;
use crate::plan::Texture;
use crate::shader::{Footprint, Shader, wgsl};

/// Invocations across and down. Both are even, so a workgroup starts on a whole texel of a texture of half its size.
pub const WORKGROUP: [usize; 2] = [16, 8];
/// A smaller step is over before a tile would have paid.
const FEWEST_TILED_PIXELS: u64 = 1 << 15;

#[expect(unsafe_code, reason = "wgpu has no safe way to say that a loop ends")]
pub fn module(gpu: &Gpu, label: Option<&str>, module: naga::Module, has_foreign_code: bool) -> wgpu::ShaderModule {
    // The counter that wgpu puts in a loop keeps drivers from unrolling it, which makes a filter twice as slow.
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: has_foreign_code, ..Default::default() };
    let descriptor = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Naga(Cow::Owned(module)) };
    // SAFETY: every loop under `shaders/` counts up to a limit. Foreign code keeps all of wgpu's checks, and
    // ours all the others.
    unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) }
}

/// The entry point that stores a composed step's result. A software driver has no shared memory that tiles gain from.
pub fn compute_entry(gpu: &Gpu, shader: &Shader, destination: Option<&Texture>) -> String {
    let (size, may_tile) = (shader.main().size, gpu.info.hardware);
    let tiling = match shader.footprint.filter(|_| may_tile && size.area() >= FEWEST_TILED_PIXELS) {
        Some(Footprint { half_texels, reach }) => {
            let tile = wgsl!("gpu/tile");
            format!("const HALF_TEXELS = {half_texels}; const REACH = {reach};\n{tile}")
        }
        None => format!("fn prepare(corner: vec2i, invocation: i32) {{}}\n{}", shader.untiled()),
    };
    let store = destination.map_or("fn store(pixel: vec2i, color: vec4f) {}".into(), |Texture { format, .. }| {
        let is_half = format.sample() == Sample::F16 && *format != Format::Rg11b10Ufloat;
        let destination = format!("alias Destination = texture_storage_2d<{}, write>;", gpu.texture_format(*format).1);
        format!("{destination} const STORES_HALF = {is_half};\n{}{}", wgsl!("common/small_float"), wgsl!("gpu/store"))
    });
    [
        &tiling,
        &format!("const SIZE = vec2i({}, {});", size.width, size.height),
        &format!("const WORKGROUP = vec2i({}, {});", WORKGROUP[0], WORKGROUP[1]),
        &format!("fn shade(pixel: vec2i) -> vec4f {{ return {}(pixel); }}", shader.main().name),
        &store,
        wgsl!("gpu/compute"),
    ]
    .join("\n")
}

/// The full-screen triangle, giving just what a fragment stage takes.
pub fn vertex_stage(varyings: &Varyings) -> String {
    let (mut members, mut values) = (String::new(), String::new());
    for (location, varying) in &varyings.0 {
        let scalar = varying.scalar;
        let ty = if varying.components.len() == 1 {
            scalar.into()
        } else {
            format!("vec{}<{scalar}>", varying.components.len())
        };
        let component = |component: &Component| match (*component, scalar) {
            (Component::Plane([c, a, b]), _) => format!("{c:e} + {a:e} * uv.x + {b:e} * uv.y"),
            (Component::Flat(bits), "f32") => format!("{:e}", f32::from_bits(bits)),
            (Component::Flat(bits), _) => format!("{scalar}({bits}u)"),
        };
        let components: Vec<_> = varying.components.iter().map(component).collect();
        let _ = write!(members, "@location({location}) @interpolate({}) at{location}: {ty}, ", varying.interpolation);
        let _ = write!(values, "{ty}({}), ", components.join(", "));
    }
    format!(
        "struct Varyings {{ @builtin(position) position: vec4f, {members}}}\nfn varyings(position: vec4f, uv: \
         vec2f) -> Varyings {{ return Varyings(position, {values}); }}\n{}",
        wgsl!("gpu/triangle")
    )
}
