//! Makes a plan of a graph.

use super::parts::Plan;
use super::{fuse, slots, steps};
use crate::graph::{Graph, Reduction, Tex};

impl Plan {
    /// With `fuses` off, each pass is a step.
    pub fn new(mut graph: Graph, fuses: bool) -> Self {
        let has_branches = graph.deliveries.len() > 1;
        if has_branches {
            graph.share_equal_nodes();
        }
        let sinks: Vec<Tex> = graph.deliveries.iter().map(|delivery| delivery.tex).collect();
        // Each sink's pixels stay what they would be alone: what it would store is stored, and a fork loses nothing.
        let mut stored_alone = vec![false; graph.nodes.len()];
        for sink in sinks.iter().filter(|_| has_branches) {
            let own = fuse::stored_nodes(&graph.nodes, &[*sink], &[], fuses);
            stored_alone.iter_mut().zip(own).for_each(|(stored, own)| *stored |= own);
        }
        let is_figure = |tex: &Tex| graph.nodes[tex.0].reduction.as_ref().is_some_and(Reduction::is_figure);
        let ends: Vec<Tex> = (0..graph.nodes.len()).map(Tex).filter(is_figure).chain(sinks).collect();
        let stored = fuse::stored_nodes(&graph.nodes, &ends, &stored_alone, fuses);
        for (node, alone) in graph.nodes.iter_mut().zip(stored_alone) {
            node.traits.needs_float_range |= has_branches && !alone && !node.has_fixed_precision();
        }
        let mut plan = steps::build(graph, &stored);
        slots::assign(&mut plan);
        plan
    }
}
