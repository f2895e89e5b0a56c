use super::prelude::*;
use super::space::Space;

pub const THRESHOLD: Param =
    Number(0.0, 1e6).optional().help("Only the light above this, in the brightest channel, passes.").or("1");
pub const KNEE: Param = Number(0.0, 1e6)
    .optional()
    .help("How far on each side of the threshold it fades in: by default half of it, and at most all.");
pub const CLAMP: Param = Number(0.0, 65504.0)
    .optional()
    .help("The most light that one pixel gives. Lower it to tame fireflies and suns.")
    .or("65504");

params! {
    struct Settings {
        threshold: f64 = THRESHOLD,
        knee: Option<f64> = KNEE,
        clamp: f64 = CLAMP,
    }
}

pub const EFFECT: Effect = Effect {
    name: "threshold",
    summary: "Bloom's first stage: keeps the light above a level, with a soft knee.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let kernel = kernel(settings.threshold, settings.knee, settings.clamp);
    Ok(Recipe::new(move |graph, inputs| {
        Space::Linear.through_curve(graph, inputs[0], |graph, surface| {
            graph.per_pixel(kernel.clone(), surface).traits(|traits| traits.needs_float_range = false).add()
        })
    }))
}

pub fn kernel(threshold: f64, knee: Option<f64>, clamp: f64) -> Kernel {
    // A knee wider than the threshold would lift black.
    let knee = knee.unwrap_or(threshold / 2.0).min(threshold);
    Kernel::new(wgsl!("effects/threshold")).with("threshold", threshold).with("knee", knee).with("clamp", clamp)
}
