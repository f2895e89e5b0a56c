use super::prelude::*;
use crate::color::ColorSpace;

pub const EFFECT: Effect = Effect {
    name: "false_color",
    summary: "Shows exposure, a colour for each stop: grey at `grey`, greens to violet below it, yellows to red above, \
              and black or white from six stops away.",
    inputs: 1..=1,
    params: &[Param::new("grey", Number(0.0001, 10000.0), "The luminance that counts as middle grey.").or("0.18")],
    role: |_| Role::ToneMap,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let kernel = Kernel::new(wgsl!("effects/false_color")).with("grey", params.number("grey"));
    Ok(Recipe::new(move |graph, inputs| {
        let primaries = graph[inputs[0]].primaries();
        let input = graph.straight(inputs[0], ColorSpace::linear(primaries));
        graph
            .per_pixel(kernel.clone().with("luminance", primaries.luminance()), input)
            .display_light(Some(ColorSpace::SRGB))
            .add()
    }))
}
