use super::prelude::*;
use crate::graph::{Draft, Graph, Tex};

pub const EV: Param = Number(-64.0, 64.0).optional().help("Stops of exposure: each doubles the light.");

params! {
    struct Settings {
        ev: f64 = EV.or("0"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "exposure",
    summary: "Brightens or darkens by stops.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare: |params, _| Ok(recipe(Settings::of(params).ev)),
};

pub fn recipe(ev: f64) -> Recipe {
    Recipe::new(move |graph, inputs| expose(graph, inputs[0], ev).add())
}

pub fn expose(graph: &mut Graph, input: Tex, ev: f64) -> Draft<'_> {
    let input = graph.linear(input);
    graph.gain(input, [ev.exp2(); 3])
}
