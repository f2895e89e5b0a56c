use super::prelude::*;
use crate::graph::{Draft, Graph, Tex};

params! {
    struct Settings {
        /// How many times brighter than its brightest neighbour a firefly is.
        ratio: f64 = Number(1.0, 1e6).or("3"),
        /// Pixels no brighter than this are left alone.
        floor: f64 = Number(0.0, 1e6).or("0.1"),
        /// How far a firefly moves towards the mean of its neighbours.
        strength: f64 = Number(0.0, 1.0).or("1"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "despike",
    summary: "Removes fireflies: lone pixels far brighter than all eight of their neighbours. It belongs before bloom.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { ratio, floor, strength } = Settings::of(params);
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.linear(inputs[0]);
        despiked(graph, input, [ratio, floor, strength]).add()
    }))
}

pub fn despiked(graph: &mut Graph, input: Tex, [ratio, floor, strength]: [f64; 3]) -> Draft<'_> {
    let kernel = Kernel::new(wgsl!("effects/despike")).with("ratio", ratio).with("floor", floor);
    let kernel = kernel.with("strength", strength).with("wraps", graph.wraps());
    graph.filter(kernel, input, 1)
}
