//! Joins the branches, so that the graph forks only where its sinks differ.

use std::collections::HashMap;

use super::builder::Graph;
use super::node::{Node, Tex, Work};

impl Graph {
    /// Has every node read the first of those that compute the same. The others are left with no reader.
    pub fn share_equal_nodes(&mut self) {
        let mut first_equal: Vec<Tex> = Vec::new();
        let mut by_reads: HashMap<Vec<Tex>, Vec<usize>> = HashMap::new();
        for index in 0..self.nodes.len() {
            let (earlier, [node, ..]) = self.nodes.split_at_mut(index) else { unreachable!("the index is in range") };
            node.reads.iter_mut().for_each(|read| read.tex = first_equal[read.tex.0]);
            let candidates = by_reads.entry(node.reads.iter().map(|read| read.tex).collect()).or_default();
            let equal = candidates.iter().copied().find(|&other| computes_the_same(&earlier[other], node));
            candidates.extend(equal.is_none().then_some(index));
            first_equal.push(Tex(equal.unwrap_or(index)));
        }
        self.deliveries.iter_mut().for_each(|delivery| delivery.tex = first_equal[delivery.tex.0]);
    }
}

fn computes_the_same(a: &Node, b: &Node) -> bool {
    let shape = |node: &Node| (node.traits.size, node.channels(), node.format, node.sink_sample);
    // A reduction has no samples to store.
    let stores_alike = !a.has_pixels || a.traits.needs_float_range == b.traits.needs_float_range;
    !matches!(a.work, Work::Input(_))
        && stores_alike
        && shape(a) == shape(b)
        && (&a.label, &a.reads, &a.reduction, &a.work) == (&b.label, &b.reads, &b.reduction, &b.work)
}
