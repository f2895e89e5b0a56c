use super::prelude::*;
use super::space::Space;

pub const EFFECT: Effect = Effect {
    name: "invert",
    summary: "Makes a negative.",
    inputs: 1..=1,
    params: &[
        Param::new("strength", Number(0.0, 1.0), "How far to go: 0 changes nothing and 0.5 gives flat grey.").or("1"),
        Space::PLAIN.or("encoded"),
    ],
    role: Space::role_of,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let kernel = Kernel::new(wgsl!("effects/invert")).with("strength", params.number("strength"));
    let space = Space::of(params);
    Ok(Recipe::new(move |graph, inputs| {
        space.through_curve(graph, inputs[0], |graph, surface| {
            graph.per_pixel(kernel.clone(), surface).traits(|traits| traits.headroom = None).add()
        })
    }))
}
