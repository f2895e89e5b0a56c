use super::prelude::*;
use super::space::Space;

params! {
    struct Settings {
        /// Multiplies, which tints the highlights most.
        slope: [f64; 3] = Color(0.0, 1000.0).or("1"),
        /// Adds, which tints the shadows most.
        offset: [f64; 3] = Color(-10.0, 10.0).or("0"),
        /// Above 1 it darkens the midtones. Negative values pass unchanged.
        power: [f64; 3] = Color(0.1, 10.0).or("1"),
        /// Stretches the stops on either side of `pivot`.
        contrast: f64 = Number(0.1, 10.0).or("1"),
        /// The level that `contrast` leaves alone.
        pivot: f64 = Number(0.001, 100.0).or("0.18"),
        /// 0 gives grey.
        saturation: f64 = Number(0.0, 10.0).or("1"),
        /// The values that it works on.
        space: Space = Space::ANY.or("linear"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "grade",
    summary: "ASC CDL slope, offset and power, then contrast, then saturation. Nothing is clamped.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |params| Settings::of(params).space.role(),
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let (contrast, power, space) = (settings.contrast, settings.power, settings.space);
    // Contrast is a second power, so the two are taken as one.
    let kernel = Kernel::new(wgsl!("effects/grade"))
        .with("slope", settings.slope)
        .with("offset", settings.offset)
        .with("power", power.map(|power| power * contrast))
        .with("pivot_gain", settings.pivot.powf(1.0 - contrast))
        .with("saturation", settings.saturation);
    let brightens = power.iter().any(|power| power * contrast > 1.0) || settings.slope.iter().any(|slope| *slope > 1.0);
    Ok(Recipe::new(move |graph, inputs| {
        space.through_curve(graph, inputs[0], |graph, surface| {
            let kernel = kernel.clone().with("luminance", graph[surface].primaries().luminance());
            let draft = graph.per_pixel(kernel, surface);
            draft.traits(|traits| traits.needs_float_range |= brightens && traits.headroom.is_some()).add()
        })
    }))
}
