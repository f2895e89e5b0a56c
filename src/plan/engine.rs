//! The plan that an engine would follow: a draw for each pass as it is written, and none of our conversions.

use super::parts::{Plan, Step, Texture, Workload};
use super::slots;
use crate::graph::{Access, Format, Graph, Node};
use crate::pixels::Layout;
use crate::text;

/// The graph seen through its conversions.
struct Written<'a> {
    nodes: &'a [Node],
    /// For each node, the input or the node of a pass whose pixels it stands for.
    origins: Vec<usize>,
}

impl Written<'_> {
    fn reads(&self, node: usize) -> impl Iterator<Item = (usize, &Access)> {
        self.nodes[node].reads.iter().map(|read| (self.origins[read.tex.0], &read.access))
    }

    /// The format that the chain has declared for a node's result.
    fn declared(&self, node: usize) -> Option<Format> {
        let stands_for_it = self.nodes.iter().zip(&self.origins).filter(|(_, origin)| **origin == node);
        stands_for_it
            .filter(|(own, _)| own.sink_sample.is_none() || own.label.is_some())
            .find_map(|(own, _)| own.format)
    }

    /// For each node, whether a draw ends in it. The per-pixel stages of one pass share a draw.
    fn draws(&self, result: usize) -> Vec<bool> {
        let mut is_needed = vec![false; self.nodes.len()];
        let mut is_drawn = is_needed.clone();
        (is_needed[result], is_drawn[result]) = (true, true);
        for (index, reader) in self.nodes.iter().enumerate().rev() {
            for (read, access) in self.reads(index).filter(|_| is_needed[index]).collect::<Vec<_>>() {
                let own = &self.nodes[read];
                let folds = match access {
                    Access::Pixel => true,
                    Access::Around { .. } => reader.absorbs && !own.filters(),
                    Access::Value(_) => false,
                };
                is_needed[read] = true;
                is_drawn[read] |=
                    own.label.is_some() && (own.pass != reader.pass || !folds || self.declared(read).is_some());
            }
        }
        is_drawn
    }
}

impl Plan {
    /// A pass that declares no format keeps that of the first texture that it reads. The graph has one sink.
    pub fn as_engine(graph: Graph) -> Self {
        let mut origins = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate() {
            origins.push(node.reads.first().filter(|_| node.label.is_none()).map_or(index, |read| origins[read.tex.0]));
        }
        let written = Written { nodes: &graph.nodes, origins };
        let result = written.origins[graph.deliveries[0].tex.0];
        let (is_drawn, mut texture_of) = (written.draws(result), vec![None; graph.nodes.len()]);
        let (mut textures, mut steps, mut reductions) = (Vec::<Texture>::new(), Vec::new(), Vec::new());
        for (index, node) in graph.inputs_first().filter(|&(index, node)| is_drawn[index] || node.is_input()) {
            let (mut reads, mut inside, mut next) = (Vec::<usize>::new(), vec![index], 0);
            while let Some(&member) = inside.get(next) {
                for (read, _) in written.reads(member).filter(|(_, access)| !matches!(access, Access::Value(_))) {
                    let (list, new) = texture_of[read].map_or((&mut inside, read), |texture| (&mut reads, texture));
                    list.extend((!list.contains(&new)).then_some(new));
                }
                next += 1;
            }
            if node.has_pixels {
                let format = written.declared(index).unwrap_or_else(|| textures[reads[0]].format);
                let named = graph.nodes.iter().zip(&written.origins).filter(|(_, origin)| **origin == index);
                let name = named
                    .filter_map(|(own, _)| own.name.as_ref())
                    .next()
                    .or(node.label.as_ref().map(|label| &label.name));
                let name = text::unused(name.expect("it is an input or a pass's"), |name| {
                    textures.iter().any(|own| own.name == name)
                });
                let channels = format.channels().max(if node.is_convolution() { node.channels() } else { 0 });
                let layout = Layout { size: node.traits.size, channels, sample: format.sample() };
                texture_of[index] = Some(textures.len());
                textures.push(Texture { name, format, layout, slot: None, last_reader: None });
            } else {
                reductions.extend(node.reduction.clone());
            }
            steps.extend(node.label.as_ref().map(|label| Step {
                name: label.name.clone(),
                effect: label.effect,
                merged: vec![label.name.clone()],
                writes: texture_of[index],
                uses: Vec::new(),
                measures: (!node.has_pixels).then(|| reductions.len() - 1),
                onto: node.is_blend.then(|| reads[0]),
                size: node.traits.size,
                work: Workload::Billed,
                reads,
            }));
        }
        let (input_count, result) =
            (graph.nodes.iter().filter(|node| node.is_input()).count(), texture_of[result].expect("it is drawn"));
        let deliveries = graph.deliveries.into_iter().map(|delivery| (delivery, result)).collect();
        let mut plan = Self {
            textures,
            input_count,
            drawings: Vec::new(),
            steps,
            slots: 0,
            reductions,
            deliveries,
            consulted: Vec::new(),
        };
        slots::assign(&mut plan);
        plan
    }
}
