use super::prelude::*;
use super::space::Space;
use crate::color::ColorSpace;

params! {
    struct Settings {
        /// The luminance that counts as middle grey.
        grey: f64 = Number(0.0001, 10000.0).or("0.18"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "false_color",
    summary: "Shows exposure, a colour for each stop: grey at `grey`, greens to violet below it, yellows to red above, \
              and black or white from six stops away.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::ToneMap,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let kernel = Kernel::new(wgsl!("effects/false_color")).with("grey", settings.grey);
    Ok(Recipe::new(move |graph, inputs| {
        Space::Linear.through_curve(graph, inputs[0], |graph, surface| {
            let kernel = kernel.clone().with("luminance", graph[surface].primaries().luminance());
            graph.per_pixel(kernel, surface).display_light(Some(ColorSpace::SRGB)).add()
        })
    }))
}
