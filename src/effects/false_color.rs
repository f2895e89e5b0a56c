use super::legend;
use super::prelude::*;
use super::space::Space;
use crate::color::ColorSpace;
use crate::graph::{Graph, Tex};

params! {
    struct Settings {
        /// The luminance that counts as middle grey.
        grey: f64 = Number(0.0001, 10000.0).or("0.18"),
        /// Shows the colour of each stop along the bottom.
        legend: bool = Flag.or("false"),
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

/// The palette of `false_color.wgsl` reaches so far on either side of grey.
const STOPS: i32 = 6;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { grey, legend } = Settings::of(params);
    let colour = move |graph: &mut Graph, light: Tex| {
        Space::Linear.through_curve(graph, light, |graph, surface| {
            let kernel = Kernel::new(wgsl!("effects/false_color")).with("grey", grey);
            let kernel = kernel.with("luminance", graph[surface].primaries().luminance());
            graph.per_pixel(kernel, surface).display_light(Some(ColorSpace::SRGB)).add()
        })
    };
    let recipe = Recipe::new(move |graph, inputs| {
        if !legend {
            return colour(graph, inputs[0]);
        }
        let (light, reach) = (graph.linear(inputs[0]), f64::from(STOPS) + 0.5);
        legend::shown(graph, light, [grey.log2() - reach, grey.log2() + reach], true, colour)
    });
    let labels = (-STOPS..=STOPS).map(|stops| if stops == 0 { "grey".into() } else { format!("{stops:+}") });
    Ok(recipe.captioned(legend.then(|| legend::caption(labels))))
}
