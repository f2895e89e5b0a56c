use super::prelude::*;
use crate::graph::Draft;

pub const EV: Param = Param::new("ev", Number(-64.0, 64.0), "Stops of exposure: each doubles the light.");

pub const EFFECT: Effect = Effect {
    name: "exposure",
    summary: "Brightens or darkens by stops.",
    inputs: 1..=1,
    params: &[EV.or("0")],
    role: |_| Role::Plain,
    prepare: |params, _| Ok(recipe(params.number("ev"))),
};

pub fn recipe(ev: f64) -> Recipe {
    Recipe::new(move |graph, inputs| expose(graph, inputs[0], ev).add())
}

pub fn expose(graph: &mut Graph, input: Tex, ev: f64) -> Draft<'_> {
    let input = graph.linear(input);
    graph.gain(input, [ev.exp2(); 3], false)
}
