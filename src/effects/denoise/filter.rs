//! The built-in filter: edge-avoiding à-trous passes (Dammertz and others 2010) that are steered by an estimate of each
//! pixel's noise (Schied and others 2017), on the light with its albedo divided out.
//!
//! The constants here and in the shaders were fitted to the error after Reinhard and sRGB on
//! renders of 8, 64 and 768 samples. docs/denoising.md says which.

use crate::effects::despike::despiked;
use crate::effects::prelude::*;
use crate::graph::{Graph, Tex};
use crate::pixels::Size;

/// How a weight falls off: its most, and then how steeply with the squared differences in light over noise, in normal,
/// and in the root of albedo.
type Falloff = [f64; 4];

struct Pass {
    stride: usize,
    /// For a neighbour that is like the pixel.
    single: Falloff,
    /// For two opposite neighbours whose mean is like it, which lets gradients and curved surfaces be smoothed too.
    pair: Falloff,
    /// Multiplies the weights of diagonal neighbours.
    diagonal: f64,
    /// How much the neighbour's variance, and the pixel's first estimate, count beside the pixel's variance.
    tolerance: [f64; 2],
}

#[rustfmt::skip]
const PASSES: [Pass; 5] = [
    Pass { stride: 1, single: [0.2, 0.018, 0.0, 0.0], pair: [0.75, 1.5, 100.0, 0.0], diagonal: 0.0, tolerance: [2.6, 0.0] },
    Pass { stride: 2, single: [1.5, 0.19, 39.0, 200.0], pair: [1.0, 0.06, 7e3, 170.0], diagonal: 0.43, tolerance: [0.15, 0.07] },
    Pass { stride: 4, single: [1.7, 0.28, 47.0, 340.0], pair: [2.8, 0.47, 4e3, 310.0], diagonal: 0.24, tolerance: [0.24, 0.34] },
    Pass { stride: 8, single: [1.2, 0.49, 14.0, 37.0], pair: [1.1, 0.34, 2e3, 35.0], diagonal: 0.23, tolerance: [0.23, 0.05] },
    Pass { stride: 1, single: [1.1, 0.11, 8.0, 0.0], pair: [0.4, 0.49, 0.0, 0.0], diagonal: 0.11, tolerance: [0.0, 0.85] },
];
/// The first variance over the estimate of the noise, and what each missing guide multiplies that by.
const BOLDNESS: f64 = 11.0;
const WITHOUT_GUIDE: [f64; 2] = [0.23, 0.69];
/// How many pixels away the noise is averaged over.
const NOISE_REACH: usize = 5;
/// The ratio, floor and strength of `despike`, once the picture is exposed to middle grey. The passes would copy a
/// firefly above these into a lattice of dots.
const FIREFLIES: [f64; 3] = [4.0, 8.0, 1.0];
/// The side of the blocks over which light is kept, in pixels.
const ENERGY_BLOCK: usize = 8;

pub fn expand(graph: &mut Graph, noisy: Tex, guides: [Option<Tex>; 2], level: Tex) -> Tex {
    let common = |source| Kernel::new(source).include(wgsl!("effects/denoise_common"));
    let modulation = |entry| {
        let kernel = Kernel::new(wgsl!("effects/denoise_albedo")).include(wgsl!("effects/denoise_exposure"));
        kernel.entry(entry).with("has_albedo", guides[0].is_some())
    };
    // A guide that is missing is never looked at, so anything may stand in for it.
    let albedo = guides[0].unwrap_or(noisy);
    let light =
        graph.per_pixel(modulation("divide"), noisy).and(albedo).value("level", level).stage("light").floats(3).add();
    let light = despiked(graph, light, FIREFLIES).stage("light").floats(3).add();
    let tints = graph.per_pixel(modulation("tint"), albedo).value("level", level).stage("albedo").bounded();
    let tints = tints.traits(|traits| traits.opaque = true).add();

    let estimate = |entry| common(wgsl!("effects/denoise_noise")).entry(entry).with("reach", NOISE_REACH as i32);
    let [has_albedo, has_normal] = guides.map(|guide| f64::from(guide.is_some()));
    let [tints, normals] = [guides[0].map(|_| tints), guides[1]].map(|guide| guide.unwrap_or(light));
    let roughness = common(wgsl!("effects/denoise_roughness")).with("has_guides", [has_albedo, has_normal]);
    let roughness = graph.filter(roughness, light, 1).around("fetch_tint", tints, 1).around("fetch_normal", normals, 1);
    let roughness = roughness.stage("noise").floats(4).add();
    let across = graph.filter(estimate("across"), roughness, 0).stage("noise").floats(4).add();
    let noise = graph.filter(estimate("down"), across, NOISE_REACH).stage("noise").floats(1).add();
    let missing = guides.iter().zip(WITHOUT_GUIDE).filter(|(guide, _)| guide.is_none());
    let start =
        Kernel::new(wgsl!("effects/denoise_start")).with("boldness", missing.fold(BOLDNESS, |all, (_, own)| all * own));
    let mut state = graph.per_pixel(start, light).and(noise).stage("noise").floats(4).add();

    for (number, Pass { stride, single, pair, diagonal, tolerance }) in (1..).zip(PASSES) {
        let slopes = |[_, light, normal, albedo]: Falloff| [light, normal * has_normal, albedo * has_albedo];
        let kernel = common(wgsl!("effects/denoise_pass"))
            .with("stride", stride as i32)
            .with("most", [single[0], pair[0]])
            .with("single", slopes(single))
            .with("pair", slopes(pair))
            .with("diagonal", diagonal)
            .with("tolerance", tolerance);
        let draft = graph.filter(kernel, state, stride).around("fetch_tint", tints, stride).around(
            "fetch_normal",
            normals,
            stride,
        );
        state = draft.and(noise).stage(format_args!("pass{number}")).floats(4).add();
    }
    let color =
        graph.per_pixel(modulation("multiply"), state).and(albedo).value("level", level).stage("color").floats(3).add();
    let tones = graph.per_pixel(Kernel::new(wgsl!("effects/denoise_tone")), color).stage("color").floats(3).add();
    let edges = common(wgsl!("effects/denoise_edges")).include(wgsl!("effects/denoise_exposure"));
    let edges =
        graph.filter(edges, color, 1).around("fetch_tone", tones, 1).and(state).and(noise).value("level", level);
    let clean = edges.stage("edges").floats(3).add();
    with_energy_of(graph, clean, noisy)
}

/// Bright samples are taken for edges more often than dark ones, so the passes lose a little light. This puts it back.
fn with_energy_of(graph: &mut Graph, clean: Tex, noisy: Tex) -> Tex {
    let size = graph[clean].size;
    let blocks = Size::from(size.sides().map(|side| side.div_ceil(ENERGY_BLOCK)));
    let [wanted, found] = [noisy, clean].map(|tex| graph.stretched(tex, blocks));
    let gains = graph
        .filter(Kernel::new(wgsl!("effects/denoise_energy")), found, 1)
        .around("fetch_wanted", wanted, 1)
        .stage("energy")
        .floats(3)
        .add();
    let gains = graph.stretched(gains, size);
    graph
        .per_pixel(
            Kernel::new("fn effect(color: vec4f, gain: vec4f, pixel: vec2i) -> vec4f { return color * gain; }"),
            clean,
        )
        .and(gains)
        .stage("energy")
        .add()
}
