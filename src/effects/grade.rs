use super::prelude::*;
use super::space::Space;

pub const EFFECT: Effect = Effect {
    name: "grade",
    summary: "ASC CDL slope, offset and power, then contrast, then saturation. Nothing is clamped.",
    inputs: 1..=1,
    params: &[
        Param::new("slope", Color(0.0, 1000.0), "Multiplies, which tints the highlights most.").or("1"),
        Param::new("offset", Color(-10.0, 10.0), "Adds, which tints the shadows most.").or("0"),
        Param::new("power", Color(0.1, 10.0), "Above 1 it darkens the midtones. Negative values pass unchanged.")
            .or("1"),
        Param::new("contrast", Number(0.1, 10.0), "Stretches the stops on either side of `pivot`.").or("1"),
        Param::new("pivot", Number(0.001, 100.0), "The level that `contrast` leaves alone.").or("0.18"),
        Param::new("saturation", Number(0.0, 10.0), "0 gives grey.").or("1"),
        Space::any("space", "The values that it works on.").or("linear"),
    ],
    role: Space::role_of,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let (contrast, power, space) = (params.number("contrast"), params.color("power"), Space::of(params));
    // Contrast is a second power, so the two are taken as one.
    let kernel = Kernel::new(wgsl!("effects/grade"))
        .with("slope", params.color("slope"))
        .with("offset", params.color("offset"))
        .with("power", power.map(|power| power * contrast))
        .with("pivot_gain", params.number("pivot").powf(1.0 - contrast))
        .with("saturation", params.number("saturation"));
    let brightens =
        power.iter().any(|power| power * contrast > 1.0) || params.color("slope").iter().any(|slope| *slope > 1.0);
    Ok(Recipe::new(move |graph, inputs| {
        space.through_curve(graph, inputs[0], |graph, surface| {
            let kernel = kernel.clone().with("luminance", graph[surface].primaries().luminance());
            let draft = graph.per_pixel(kernel, surface);
            draft.traits(|traits| traits.needs_float_range |= brightens && traits.headroom.is_some()).add()
        })
    }))
}
