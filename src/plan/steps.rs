//! Gathers the nodes that feed each texture into one step and its shader.

use std::collections::BTreeSet;

use super::{Step, Texture, format_for};
use crate::graph::{Fragment, Graph, Label, Node, Output, Read, Tex, Work};
use crate::image::{HALF_MAX, Sample};
use crate::shader::{ANYWHERE, Call, Composer, Operand, Origin, PixelFunction, Resource, Shader, TextureRef};
use crate::text;

pub fn build(graph: &Graph, stored: &[bool], output: &Output) -> (Vec<Texture>, Vec<Step>) {
    let mut builder =
        Builder { nodes: &graph.nodes, wraps: graph.wraps, texture_of: vec![None; stored.len()], textures: Vec::new() };
    let mut steps = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let is_input = matches!(node.work, Work::Input(_));
        if !is_input && !stored[index] {
            continue;
        }
        let format = node.format.unwrap_or_else(|| format_for(&node.traits, output.sample));
        let sample = match node.work {
            Work::Input(sample) => sample,
            _ if index == output.tex.0 => output.sample,
            _ => format.sample(),
        };
        let mut name = node.name.clone();
        if !is_input {
            let (step, texture_name) = builder.step(index, sample);
            name = Some(texture_name);
            steps.push(step);
        }
        builder.texture_of[index] = Some(builder.textures.len());
        let name =
            text::unused(&name.unwrap_or_default(), |name| builder.textures.iter().any(|texture| texture.name == name));
        builder.textures.push(Texture {
            name,
            size: node.traits.size,
            format,
            sample,
            opaque: node.traits.opaque,
            slot: None,
            last_reader: None,
        });
    }
    (builder.textures, steps)
}

struct Builder<'a> {
    nodes: &'a [Node],
    wraps: bool,
    /// The texture of each node that has one so far.
    texture_of: Vec<Option<usize>>,
    textures: Vec<Texture>,
}

/// A step's shader in the making, and the nodes in it.
struct Contents {
    composer: Composer,
    nodes: BTreeSet<usize>,
}

impl Builder<'_> {
    /// The step that stores node `root` as samples of a type, and a name for its texture.
    fn step(&self, root: usize, sample: Sample) -> (Step, String) {
        let mut contents = Contents { composer: Composer::new(self.wraps), nodes: BTreeSet::new() };
        let shader = if let Work::Fragment(fragment) = &self.nodes[root].work {
            contents.nodes.insert(root);
            self.fragment_shader(&self.nodes[root], fragment, sample)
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
            contents.composer.finish()
        };

        let inside = || contents.nodes.iter().map(|&index| &self.nodes[index]);
        let labels: Vec<&Label> = inside().filter_map(|node| node.label.as_ref()).collect();
        let (name, effect) = labels.last().map_or(("convert", "convert"), |label| (&label.name, label.effect));
        let last_pass = inside().rposition(|node| node.label.is_some()).unwrap_or(0);
        let texture_name = inside().skip(last_pass).find_map(|node| node.name.clone()).unwrap_or_else(|| name.into());
        let mut reads = Vec::new();
        for texture in inside()
            .flat_map(|node| &node.reads)
            .filter(|read| !contents.nodes.contains(&read.tex().0))
            .filter_map(|read| self.texture_of[read.tex().0])
        {
            if !reads.contains(&texture) {
                reads.push(texture);
            }
        }
        let merged = labels.iter().map(|label| label.name.clone()).collect();
        (Step { name: name.into(), effect, merged, reads, writes: self.textures.len(), shader }, texture_name)
    }

    /// Composes the function that computes node `root` at any pixel.
    fn function(&self, root: usize, limit: Option<f32>, is_main: bool, contents: &mut Contents) -> Origin {
        let members = self.members(root);
        let mut calls = Vec::new();
        for node in members.iter().map(|&index| &self.nodes[index]) {
            let Work::Kernel(kernel) = &node.work else { unreachable!("all else is a texture") };
            let (footprint, channels) = (node.footprint.filter(|_| is_main), node.channels());
            let mut call = Call { kernel, operands: Vec::new(), around: Vec::new(), footprint, channels };
            for &read in &node.reads {
                match (read, self.declare(read.tex(), &mut contents.composer)) {
                    (Read::Pixel(_), Some(texture)) => call.operands.push(Operand::Texture(texture)),
                    (Read::Pixel(Tex(input)), None) => {
                        call.operands.push(Operand::Call(members.range(..input).count()))
                    }
                    (Read::Around(_, reach), Some(texture)) => call.around.push((Origin::Texture(texture), reach)),
                    (Read::Around(Tex(input), reach), None) => {
                        call.around.push((self.function(input, None, false, contents), reach))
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
                if let Read::Pixel(Tex(input)) = *read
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
        TextureRef { index, size: self.textures[index].size, channels: self.textures[index].channels() }
    }

    fn fragment_shader(&self, node: &Node, fragment: &Fragment, sample: Sample) -> Shader {
        let textures = || {
            node.reads
                .iter()
                .map(|read| self.texture_of[read.tex().0].expect("a fragment shader's inputs are textures"))
        };
        let bound = fragment
            .textures
            .iter()
            .zip(textures())
            .filter_map(|(name, texture)| Some((name.clone()?, Resource::Texture(self.reference(texture)))));
        let reads = textures().map(|texture| (Origin::Texture(texture), ANYWHERE)).collect();
        Shader {
            source: fragment.source.to_string(),
            bindings: bound.chain(fragment.resources.iter().cloned()).collect(),
            functions: vec![PixelFunction {
                name: fragment.entry.clone(),
                size: node.traits.size,
                channels: node.channels(),
                reads,
            }],
            footprint: None,
            has_foreign_code: true,
            fragment_limit: (sample == Sample::F16).then_some(HALF_MAX),
            is_fragment: true,
        }
    }
}
