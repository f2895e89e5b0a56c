use super::prelude::*;

pub const EFFECT: Effect = Effect {
    name: "despike",
    summary: "Removes fireflies: lone pixels far brighter than all eight of their neighbours. It belongs before bloom.",
    inputs: 1..=1,
    params: &[
        Param::new("ratio", Number(1.0, 1e6), "How many times brighter than its brightest neighbour a firefly is.")
            .or("3"),
        Param::new("floor", Number(0.0, 1e6), "Pixels no brighter than this are left alone.").or("0.1"),
        Param::new("strength", Number(0.0, 1.0), "How far a firefly moves towards the mean of its neighbours.").or("1"),
    ],
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let kernel = ["ratio", "floor", "strength"]
        .into_iter()
        .fold(Kernel::new(wgsl!("effects/despike")), |kernel, name| kernel.with(name, params.number(name)));
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.linear(inputs[0]);
        graph.filter(kernel.clone().with("wraps", graph.wraps), input, 1).add()
    }))
}
