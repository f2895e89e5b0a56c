//! An error map as a picture.

use crate::chain::Chain;
use crate::color::ColorSpace;
use crate::effects::{Recipe, legend};
use crate::graph::{Graph, Tex};
use crate::shader::{Kernel, wgsl};

/// The legend has a label for each of so many parts of the scale.
const PARTS: u32 = 5;

pub fn chain() -> Chain {
    let recipe = Recipe::new(|graph, inputs| {
        // Each label stands in the middle of its own stretch of the ramp.
        let (padded, margin) = (legend::with_room(graph, inputs[0]), 0.5 / f64::from(PARTS));
        legend::shown(graph, padded, [-margin, 1.0 + margin], false, colored)
    });
    let labels = (0..=PARTS).map(|part| format!("{:.1}", f64::from(part) / f64::from(PARTS)));
    Chain::of_recipe("heat", &[], recipe.captioned(Some(legend::caption(labels))))
}

fn colored(graph: &mut Graph, errors: Tex) -> Tex {
    graph.per_pixel(Kernel::new(wgsl!("measure/heat")), errors).display_light(Some(ColorSpace::SRGB)).add()
}
