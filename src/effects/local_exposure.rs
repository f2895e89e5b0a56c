//! A local Laplacian filter (Paris, Hasinoff and Kautz 2011), in the fast form of Aubry and others 2014, on log luminance.
//! It makes the pyramid of the *gain*, so that the picture itself is only multiplied.

use super::downsample::halve;
use super::prelude::*;
use super::upsample::Tent;
use crate::graph::{Graph, Tex};

params! {
    struct Settings {
        /// How far dark areas are lifted towards middle grey.
        shadows: f64 = Number(0.0, 1.0).or("0.5"),
        /// How far bright areas are held down towards it.
        highlights: f64 = Number(0.0, 1.0).or("0.5"),
        /// The luminance that counts as middle grey, and stays as it is.
        grey: f64 = Number(0.0001, 10000.0).or("0.18"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "local_exposure",
    summary: "Lifts shadows and holds highlights, and keeps their texture. It meters nothing, so it does not flicker. It \
              belongs before the tone map.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Lens,
    prepare,
};

/// The pyramid starts at no more than this height. Finer levels only follow edges, which costs far less.
const WORKING_HEIGHT: f64 = 600.0;
/// It ends at this height, and what is coarser than that is light rather than texture.
const COARSEST_HEIGHT: f64 = 6.0;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { shadows, highlights, grey } = Settings::of(params);
    Ok(Recipe::new(move |graph, inputs| {
        let scene = graph.linear(inputs[0]);
        let weights = graph[scene].primaries().luminance().map(|weight| weight / grey);
        let kernel = |entry: &str| {
            let kernel = Kernel::new(wgsl!("effects/local_exposure")).entry(entry).with("luminance", weights);
            kernel.with("shadows", shadows).with("highlights", highlights)
        };
        let mut stops = vec![if graph[scene].opaque {
            graph.per_pixel(kernel("stops"), scene).one_channel().bounded().stage("stops").add()
        } else {
            let covered = graph.per_pixel(kernel("covered_stops"), scene).floats(2).stage("stops").add();
            filled(graph, covered)
        }];
        let height = |graph: &Graph, levels: &[Tex]| graph[levels[levels.len() - 1]].frame_size[1];
        let halve_last = |graph: &mut Graph, levels: &mut Vec<Tex>| {
            let last = levels[levels.len() - 1];
            levels.push(halve(graph, last, false).stage("down").add());
        };
        while height(graph, &stops) > WORKING_HEIGHT {
            halve_last(graph, &mut stops);
        }
        let first = stops.len() - 1;
        let mut gains = ["darker_gains", "brighter_gains"].map(|entry| {
            vec![
                graph
                    .per_pixel(kernel(entry), stops[first])
                    .stage("gains")
                    .traits(|traits| traits.opaque = false)
                    .add(),
            ]
        });
        while height(graph, &stops) > COARSEST_HEIGHT && graph[stops[stops.len() - 1]].size.height > 1 {
            gains.iter_mut().chain([&mut stops]).for_each(|levels| halve_last(graph, levels));
        }
        let mut gain = graph.per_pixel(kernel("coarsest"), stops[stops.len() - 1]).one_channel().stage("up").add();
        for (level, &own) in stops.iter().enumerate().rev().skip(1) {
            let size = graph[own].size;
            let doubled = |graph: &mut Graph, small: Tex| {
                Tent { radius: if level < first { 0.0 } else { 1.0 }, amount: 1.0 }
                    .alone(graph, small, size)
                    .stage("up")
                    .add()
            };
            let (coarser, mut reads) = (doubled(graph, gain), Vec::new());
            match level.checked_sub(first) {
                Some(depth) => {
                    gains.iter().for_each(|levels| reads.extend([levels[depth], doubled(graph, levels[depth + 1])]))
                }
                None => reads.push(doubled(graph, stops[level + 1])),
            }
            let draft = graph.per_pixel(kernel(if level < first { "sharpen" } else { "refine" }), own).and(coarser);
            gain = reads.into_iter().fold(draft, |draft, read| draft.and(read)).one_channel().stage("up").add();
        }
        graph.per_pixel(kernel("apply"), scene).and(gain).traits(|traits| traits.headroom = None).add()
    }))
}

/// Carries the stops of what is there over what is transparent, which would otherwise count as deep shadow. This is the
/// push and pull of Gortler and others 1996.
fn filled(graph: &mut Graph, covered: Tex) -> Tex {
    let size = graph[covered].size;
    let around = (size.halved() != size).then(|| {
        let small = halve(graph, covered, false).stage("fill").add();
        let small = filled(graph, small);
        Tent { radius: 0.0, amount: 1.0 }.alone(graph, small, size).stage("fill").add()
    });
    let fill = Kernel::new(wgsl!("effects/local_exposure_fill")).with("is_coarsest", around.is_none());
    graph.per_pixel(fill, covered).and(around.unwrap_or(covered)).one_channel().bounded().stage("fill").add()
}
