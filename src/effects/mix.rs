use super::prelude::*;

params! {
    struct Settings {
        /// The second input's share.
        amount: f64 = Number(0.0, 1.0).or("0.5"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "mix",
    summary: "Dissolves from its first input to its second, in linear light.",
    inputs: 2..=2,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let kernel = Kernel::new(wgsl!("effects/mix")).with("amount", settings.amount);
    Ok(Recipe::new(move |graph, inputs| {
        let first = graph.linear(inputs[0]);
        let second = graph.matching(inputs[1], first);
        let second_is_opaque = graph[second].opaque;
        graph.per_pixel(kernel.clone(), first).and(second).traits(|traits| traits.opaque &= second_is_opaque).add()
    }))
}
