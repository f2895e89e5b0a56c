//! SMAA 1x, from Jimenez, Echevarria, Sousa and Gutierrez 2012.

use super::prelude::*;

params! {
    struct Settings {
        /// The least difference between two pixels that is an edge, in any channel of the encoded colour.
        threshold: f64 = Number(0.0, 1.0).or("0.1"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "smaa",
    summary: "Smooths jagged edges by their shapes, in linear light. It leaves text and texture sharper than `fxaa` does, \
              and belongs after the tone map.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::AntiAliasing,
    prepare,
};

/// How many pixels an edge is followed each way.
const SEARCH: usize = 32;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    // A flat area must never count as an edge.
    let edges = Kernel::new(wgsl!("effects/smaa_edges")).with("threshold", Settings::of(params).threshold.max(1e-6));
    Ok(Recipe::new(move |graph, inputs| {
        let (signal, light) = (graph.encoded(inputs[0]), graph.linear(inputs[0]));
        let edges = graph.filter(edges.clone(), signal, 2).one_channel().bounded().stage("edges").add();
        let areas = Kernel::new(wgsl!("effects/smaa_areas")).with("search", SEARCH as i32);
        let areas = graph.filter(areas, edges, SEARCH + 2).stage("areas").traits(|traits| traits.opaque = false).add();
        graph.filter(Kernel::new(wgsl!("effects/smaa")), light, 1).around("fetch_areas", areas, 1).add()
    }))
}
