use super::prelude::*;
use super::space::Space;

pub const THRESHOLD: Param =
    Param::new("threshold", Number(0.0, 1e6), "Only the light above this, in the brightest channel, passes.").or("1");
pub const KNEE: Param = Param::new(
    "knee",
    Number(0.0, 1e6),
    "How far on each side of the threshold it fades in: by default half of it, and at most all.",
);
pub const CLAMP: Param = Param::new(
    "clamp",
    Number(0.0, 65504.0),
    "The most light that one pixel gives. Lower it to tame fireflies and suns.",
)
.or("65504");

pub const EFFECT: Effect = Effect {
    name: "threshold",
    summary: "Bloom's first stage: keeps the light above a level, with a soft knee.",
    inputs: 1..=1,
    params: &[THRESHOLD, KNEE, CLAMP],
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let kernel = kernel(params, params.number("threshold"));
    Ok(Recipe::new(move |graph, inputs| {
        Space::Linear.through_curve(graph, inputs[0], |graph, surface| {
            graph.per_pixel(kernel.clone(), surface).traits(|traits| traits.needs_float_range = false).add()
        })
    }))
}

pub fn kernel(params: &Params, threshold: f64) -> Kernel {
    // A knee wider than the threshold would lift black.
    let knee = params.optional_number("knee").unwrap_or(threshold / 2.0).min(threshold);
    Kernel::new(wgsl!("effects/threshold"))
        .with("threshold", threshold)
        .with("knee", knee)
        .with("clamp", params.number("clamp"))
}
