use super::prelude::*;

pub const EFFECT: Effect = Effect {
    name: "multiply",
    summary: "Multiplies the colour of its first input, whose alpha stays, by that of each other.",
    inputs: 2..=8,
    params: &[],
    role: |_| Role::Plain,
    prepare,
};

fn prepare(_: &Params, _: &[String]) -> Prepared {
    Ok(Recipe::new(|graph, inputs| {
        let first = graph.linear(inputs[0]);
        inputs[1..].iter().fold(first, |product, &factor| {
            let factor = graph.matching(factor, first);
            graph
                .per_pixel(Kernel::new(wgsl!("effects/multiply")), product)
                .and(factor)
                .traits(|traits| traits.headroom = None)
                .add()
        })
    }))
}
