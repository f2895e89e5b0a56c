//! Decides which nodes become textures. All others are computed inside the steps that use them.

use std::collections::BTreeSet;

use crate::graph::{Access, Node, Read, Tex, Work};

/// WebGPU guarantees 16 textures and 12 uniform buffers to a shader, and the step itself needs a few.
const MAX_BINDINGS: usize = 10;
/// Cheap per-pixel work is done again in up to this many places, to save a texture.
const MAX_REPEATS: usize = 4;

/// A place where a node's value is needed.
#[derive(Clone, Copy, PartialEq)]
struct Site {
    /// The stored node whose step this is.
    step: usize,
    /// The node whose `fetch` needs the value, if it is not needed just at the step's own pixel.
    fetched_by: Option<usize>,
}

/// What has been put into a step so far.
#[derive(Clone, Copy, Default)]
struct Load {
    passes: usize,
    bindings: usize,
}

/// For each node, whether a step ends in it. None that the `sinks` do not depend on is, and all that are `forced`.
pub fn stored_nodes(nodes: &[Node], sinks: &[Tex], forced: &[bool], fuses: bool) -> Vec<bool> {
    let readers = count_readers(nodes, sinks);
    let mut stored = vec![false; nodes.len()];
    let mut sites: Vec<Vec<Site>> = vec![Vec::new(); nodes.len()];
    let mut loads = vec![Load::default(); nodes.len()];
    // Readers come later than what they read, so going backwards meets each node with all its sites known.
    for (index, node) in
        nodes.iter().enumerate().rev().filter(|&(index, _)| sinks.contains(&Tex(index)) || readers[index] > 0)
    {
        let mut own = std::mem::take(&mut sites[index]);
        let takes = |site: &Site| {
            let is_full = loads[site.step].bindings + bindings(node) > MAX_BINDINGS + 1;
            let absorbed = site.fetched_by.is_none_or(|reader| fuses && nodes[reader].absorbs);
            match node.label {
                _ if is_full || !is_kernel(&nodes[site.step]) => false,
                // A pixel must be counted exactly once.
                _ if node.reduction.is_some() => site.fetched_by.is_none() && own.len() == 1,
                // Better to convert once, as the pass before writes, than at every tap.
                None => absorbed || !ends_a_pass(nodes, &readers, index),
                Some(_) if !fuses => absorbed && loads[site.step].passes == 0 && own.len() == 1,
                Some(_) if is_cheap(node) => absorbed && own.len() <= MAX_REPEATS,
                Some(_) => site.fetched_by.is_none() && own.len() == 1,
            }
        };
        // A network's features stay inside its step.
        let is_in_network = |site: &Site| site.fetched_by.is_some_and(|reader| nodes[reader].is_convolution());
        let is_inner = node.is_convolution() && own.iter().all(is_in_network);
        stored[index] =
            !is_inner && (must_be_stored(node) || forced.get(index) == Some(&true) || !own.iter().all(takes));
        if stored[index] {
            own = vec![Site { step: index, fetched_by: None }];
            loads[index].bindings = 1;
        }
        for site in own {
            let load = &mut loads[site.step];
            load.passes += usize::from(node.label.is_some());
            load.bindings += bindings(node).saturating_sub(1);
            for read in node.reads.iter().filter(|read| !matches!(read.access, Access::Value(_))) {
                let needed = if let Access::Around { .. } = read.access {
                    Site { fetched_by: Some(index), ..site }
                } else {
                    site
                };
                if !sites[read.tex.0].contains(&needed) {
                    sites[read.tex.0].push(needed);
                }
            }
        }
    }
    stored
}

/// How many nodes that a sink depends on read each node.
fn count_readers(nodes: &[Node], sinks: &[Tex]) -> Vec<usize> {
    let mut readers = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        if sinks.contains(&Tex(index)) || readers[index] > 0 {
            node.reads.iter().for_each(|read| readers[read.tex.0] += 1);
        }
    }
    readers
}

fn is_kernel(node: &Node) -> bool {
    matches!(node.work, Work::Kernel(_))
}

fn must_be_stored(node: &Node) -> bool {
    node.format.is_some() || !is_kernel(node) || !node.has_pixels
}

fn is_cheap(node: &Node) -> bool {
    !node.costly && !node.filters() && node.reads.iter().filter(|read| read.access == Access::Pixel).count() == 1
}

fn bindings(node: &Node) -> usize {
    let textures: BTreeSet<Tex> =
        node.reads.iter().filter(|read| !matches!(read.access, Access::Value(_))).map(|read| read.tex).collect();
    textures.len() + if let Work::Kernel(kernel) = &node.work { kernel.resource_count() } else { 0 }
}

/// Whether this conversion is all that reads some pass's result, so that it can run at the end of that pass.
fn ends_a_pass(nodes: &[Node], readers: &[usize], mut conversion: usize) -> bool {
    while let [Read { tex: Tex(input), .. }, ..] = nodes[conversion].reads[..]
        && nodes[conversion].reads.iter().all(|read| read.access == Access::Pixel)
        && readers[input] == 1
        && !must_be_stored(&nodes[input])
    {
        if nodes[input].label.is_some() {
            return true;
        }
        conversion = input;
    }
    false
}
