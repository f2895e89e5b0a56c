use super::prelude::*;
use super::space::Space;

params! {
    struct Settings {
        /// The grain's standard deviation at middle grey, as a share of that grey.
        strength: f64 = Number(0.0, 1.0).or("0.05"),
        /// 0 gives all channels the same grain, and 1 gives each its own.
        color: f64 = Number(0.0, 1.0).or("0.2"),
        /// Chooses another pattern.
        seed: i32 = Integer(0.0, 2_147_483_647.0).or("0"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "grain",
    summary: "Adds film grain, which changes with the frame number and is the same on every device. \
     It belongs after FXAA.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Grain,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let kernel = Kernel::new(wgsl!("effects/grain"))
        .include(wgsl!("common/noise"))
        .with("strength", settings.strength)
        .with("color", settings.color)
        .with("seed", settings.seed);
    Ok(Recipe::new(move |graph, inputs| {
        // Counting from the display window keeps the pattern still when the data window changes.
        let origin = graph[inputs[0]].frame_origin.map(|corner| corner.round() as i32);
        let kernel = kernel.clone().with("origin", origin);
        Space::Linear.through_curve(graph, inputs[0], |graph, surface| graph.per_pixel(kernel, surface).add())
    }))
}
