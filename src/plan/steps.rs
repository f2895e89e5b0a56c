//! Gathers the nodes that feed each texture into one step and its shader.

use std::collections::BTreeSet;

use super::network::Network;
use super::parts::{Plan, Step, Texture, Workload};
use crate::graph::{Access, Delivery, Format, Fragment, Graph, Label, Node, Read, Reduction, Tex, Traits, Work};
use crate::pixels::{HALF_MAX, Layout, Sample};
use crate::shader::{
    ANYWHERE, Call, Composer, Operand, Origin, PixelFunction, Resource, Shader, TextureRef, finishing_source,
};
use crate::text;

/// A plan whose textures have no slots yet.
pub fn build(graph: Graph, stored: &[bool]) -> Plan {
    let places = vec![None; stored.len()];
    let mut builder = Builder {
        nodes: &graph.nodes,
        wraps: graph.wraps(),
        texture_of: places.clone(),
        textures: Vec::new(),
        reduction_of: places,
        reductions: Vec::new(),
    };
    let mut steps = Vec::new();
    for (index, node) in graph.inputs_first() {
        let format = node.format.unwrap_or_else(|| format_for(&node.traits));
        let (sample, name) = match node.work {
            Work::Input(sample) => (sample, node.name.clone().unwrap_or_default()),
            _ if stored[index] => {
                let sample = node.sink_sample.unwrap_or(format.sample());
                let (step, name) = builder.step(index, sample);
                steps.push(step);
                (sample, name)
            }
            _ => continue,
        };
        if node.has_pixels {
            let channels =
                if node.sink_sample.is_some() { node.channels() } else { node.channels().min(format.channels()) };
            let name = text::unused(&name, |name| builder.textures.iter().any(|texture| texture.name == name));
            let layout = Layout { size: node.traits.size, channels, sample };
            builder.texture_of[index] = Some(builder.textures.len());
            builder.textures.push(Texture { name, format, layout, slot: None, last_reader: None });
        }
    }
    let Builder { texture_of, textures, reductions, .. } = builder;
    let with_texture = |delivery: Delivery| {
        let texture = texture_of[delivery.tex.0].expect("a sink gets a texture");
        (delivery, texture)
    };
    Plan {
        input_count: graph.nodes.iter().filter(|node| node.is_input()).count(),
        drawings: graph.drawings.into_iter().map(|(_, drawing)| drawing).collect(),
        reductions,
        deliveries: graph.deliveries.into_iter().map(with_texture).collect(),
        consulted: graph.consulted,
        slots: 0,
        textures,
        steps,
    }
}

/// The cheapest format that loses nothing that a sink can show.
fn format_for(traits: &Traits) -> Format {
    Format::holding(if traits.needs_float_range { Sample::F32 } else { Sample::F16 }, traits.channels())
}

struct Builder<'a> {
    nodes: &'a [Node],
    wraps: bool,
    /// The texture of each node that has one so far.
    texture_of: Vec<Option<usize>>,
    textures: Vec<Texture>,
    /// The same for reductions.
    reduction_of: Vec<Option<usize>>,
    reductions: Vec<Reduction>,
}

/// A step's shader in the making, and the nodes in it.
struct Contents {
    composer: Composer,
    nodes: BTreeSet<usize>,
}

impl Builder<'_> {
    /// The step that stores node `root` as samples of a type, and a name for its texture.
    fn step(&mut self, root: usize, sample: Sample) -> (Step, String) {
        let (nodes, mut contents) =
            (self.nodes, Contents { composer: Composer::new(self.wraps), nodes: BTreeSet::new() });
        contents.nodes.insert(root);
        let work = if let Work::Fragment(fragment) = &nodes[root].work {
            Workload::Shader(self.fragment_shader(root, fragment, sample))
        } else if nodes[root].is_convolution() {
            let texture_of = |node: usize| self.texture_of[node].expect("a network's inputs are textures");
            Workload::Network(Network::ending_in(nodes, root, texture_of))
        } else {
            let traits = &self.nodes[root].traits;
            let limit = match sample {
                // Encoded values lie far inside any float's range.
                _ if traits.color.is_encoded() && self.nodes[root].label.is_none() => None,
                Sample::F16 => Some(HALF_MAX),
                Sample::F32 => Some(f32::MAX),
                Sample::U8 | Sample::U16 => None,
            };
            self.function(root, limit, true, &mut contents);
            Workload::Shader(contents.composer.finish())
        };

        let inside = || contents.nodes.iter().map(|&index| &self.nodes[index]);
        let labels: Vec<&Label> = inside().filter_map(|node| node.label.as_ref()).collect();
        let (name, effect) =
            labels.last().map_or((if nodes[root].has_pixels { "convert" } else { "measure" }, "convert"), |label| {
                (&label.name, label.effect)
            });
        let last_pass = inside().rposition(|node| node.label.is_some()).unwrap_or(0);
        let texture_name = inside().skip(last_pass).find_map(|node| node.name.clone()).unwrap_or_else(|| name.into());
        let mut reads = if let Workload::Network(network) = &work { network.textures.clone() } else { Vec::new() };
        for texture in inside()
            .flat_map(|node| &node.reads)
            .filter(|read| !contents.nodes.contains(&read.tex.0))
            .filter_map(|read| self.texture_of[read.tex.0])
        {
            if !reads.contains(&texture) {
                reads.push(texture);
            }
        }
        let mut merged: Vec<String> = labels.iter().map(|label| label.name.clone()).collect();
        merged.dedup();
        let values = inside().flat_map(|node| &node.reads).filter(|read| matches!(read.access, Access::Value(_)));
        let uses = values.filter_map(|read| self.reduction_of[read.tex.0]).collect();
        let writes = nodes[root].has_pixels.then_some(self.textures.len());
        let size = nodes[root].traits.size;
        let step =
            Step { name: name.into(), effect, merged, reads, writes, uses, measures: None, onto: None, size, work };
        (Step { measures: step.tallies().last().copied(), ..step }, texture_name)
    }

    /// Gives a number to the reduction that a node feeds, if it feeds one.
    fn number_reduction(&mut self, node: usize) -> Option<usize> {
        self.reductions.push(self.nodes[node].reduction.clone()?);
        self.reduction_of[node] = Some(self.reductions.len() - 1);
        self.reduction_of[node]
    }

    /// Composes the function that computes node `root` at any pixel.
    fn function(&mut self, root: usize, limit: Option<f32>, is_main: bool, contents: &mut Contents) -> Origin {
        let members = self.members(root);
        let mut calls = Vec::new();
        for &index in &members {
            let node = &self.nodes[index];
            let Work::Kernel(kernel) = &node.work else { unreachable!("all else is a texture") };
            let mut call = Call {
                name: node.label.as_ref().map_or("convert", |label| &label.name),
                kernel,
                operands: Vec::new(),
                around: Vec::new(),
                values: Vec::new(),
                tally: self.number_reduction(index),
                footprint: node.footprint.filter(|_| is_main),
                channels: node.channels(),
            };
            for Read { tex, access } in &node.reads {
                match (access, self.declare(*tex, &mut contents.composer)) {
                    (Access::Pixel, Some(texture)) => call.operands.push(Operand::Texture(texture)),
                    (Access::Pixel, None) => call.operands.push(Operand::Call(members.range(..tex.0).count())),
                    (Access::Around { name, reach }, Some(texture)) => {
                        call.around.push((name, Origin::Texture(texture), *reach))
                    }
                    (Access::Around { name, reach }, None) => {
                        call.around.push((name, self.function(tex.0, None, false, contents), *reach))
                    }
                    (Access::Value(name), _) => {
                        call.values.push((name, self.reduction_of[tex.0].expect("it ran before")))
                    }
                }
            }
            calls.push(call);
        }
        contents.nodes.extend(members);
        contents.composer.function(self.nodes[root].traits.size, &calls, limit)
    }

    /// `root`, and the nodes without textures that it needs at its own pixel.
    fn members(&self, root: usize) -> BTreeSet<usize> {
        let mut members = BTreeSet::from([root]);
        let mut pending = vec![root];
        while let Some(index) = pending.pop() {
            for read in &self.nodes[index].reads {
                if let Read { tex: Tex(input), access: Access::Pixel } = *read
                    && self.texture_of[input].is_none()
                    && members.insert(input)
                {
                    pending.push(input);
                }
            }
        }
        members
    }

    /// Declares a node's texture to the shader, if it has one.
    fn declare(&self, Tex(node): Tex, composer: &mut Composer) -> Option<usize> {
        let index = self.texture_of[node]?;
        composer.texture(self.reference(index), matches!(self.nodes[node].work, Work::Fragment(_)));
        Some(index)
    }

    fn reference(&self, index: usize) -> TextureRef {
        TextureRef { index, size: self.textures[index].size(), channels: self.textures[index].channels() }
    }

    fn fragment_shader(&mut self, index: usize, fragment: &Fragment, sample: Sample) -> Shader {
        let (node, tally) = (&self.nodes[index], self.number_reduction(index).expect("it counts its bad pixels"));
        let textures = || {
            node.reads.iter().map(|read| self.texture_of[read.tex.0].expect("a fragment shader's inputs are textures"))
        };
        let bound = fragment
            .textures
            .iter()
            .zip(textures())
            .filter_map(|(name, texture)| Some((name.clone()?, Resource::Texture(self.reference(texture)))));
        let reads = textures().map(|texture| (Origin::Texture(texture), ANYWHERE)).collect();
        Shader {
            source: format!("{}\n{}", fragment.source, finishing_source(fragment.components, tally)),
            bindings: bound
                .chain(fragment.resources.iter().cloned())
                .chain([("postfx_bins".into(), Resource::Bins)])
                .collect(),
            functions: vec![PixelFunction {
                name: fragment.entry.clone(),
                size: node.traits.size,
                channels: node.channels(),
                reads,
            }],
            footprint: None,
            tallies: vec![tally],
            has_foreign_code: true,
            fragment_limit: (sample == Sample::F16).then_some(HALF_MAX),
            is_fragment: true,
        }
    }
}
