use super::prelude::*;
use super::space::Space;

params! {
    struct Settings {
        /// How far to go: 0 changes nothing and 0.5 gives flat grey.
        strength: f64 = Number(0.0, 1.0).or("1"),
        space: Space = Space::PLAIN.or("encoded"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "invert",
    summary: "Makes a negative.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |params| Settings::of(params).space.role(),
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let kernel = Kernel::new(wgsl!("effects/invert")).with("strength", settings.strength);
    let space = settings.space;
    Ok(Recipe::new(move |graph, inputs| {
        space.through_curve(graph, inputs[0], |graph, surface| {
            graph.per_pixel(kernel.clone(), surface).traits(|traits| traits.headroom = None).add()
        })
    }))
}
