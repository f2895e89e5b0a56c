//! The parameters of a `shader` pass, and the colour spaces that they ask for.

use crate::diagnostic::Located;
use crate::effects::prelude::*;
use crate::effects::space::Space;
use crate::graph::{Graph, Tex};
use crate::params::{FileName, Value};

choices! {
    pub enum Sampler {
        Bilinear = "bilinear",
        Nearest = "nearest",
    }
}

params! {
    pub struct Settings {
        /// The WGSL file.
        pub file: Option<FileName> = File.required(),
        /// The entry point or function. By default the file's only `@fragment`, else `effect`.
        pub entry: Option<String> = Text.optional(),
        /// A value for each field of its uniforms that it uses, by name.
        pub uniforms: Option<Located<Value>> = Kind::Table.optional(),
        /// How its samplers filter. They always clamp to the edge.
        pub sampler: Sampler = Kind::choice::<Sampler>().or("bilinear"),
        /// What it expects. Alpha is premultiplied, except in `data`, which is the numbers as they are stored.
        pub space: Space = Space::ANY.or("linear"),
        /// What it gives. By default, the same.
        pub output_space: Option<Space> = Space::ANY.optional(),
    }
}

/// The colour spaces on either side of a user's shader.
#[derive(Clone, Copy)]
pub struct Spaces {
    pub input: Space,
    pub output: Option<Space>,
}

impl Spaces {
    /// The inputs in the shader's space, all with the primaries of the first.
    pub fn convert(self, graph: &mut Graph, inputs: &[Tex]) -> Vec<Tex> {
        let first = self.input.convert(graph, inputs[0]);
        let follows_first = graph[first].color.space.is_some() && self.input != Space::Data;
        let convert = |&other: &Tex| {
            if follows_first { graph.matching(other, first) } else { self.input.convert(graph, other) }
        };
        [first].into_iter().chain(inputs[1..].iter().map(convert)).collect()
    }

    /// What is known of the shader's result, which is little.
    pub fn result(self, graph: &mut Graph, first: Tex) -> impl FnOnce(&mut crate::graph::Traits) + use<> {
        let relabel = Space::relabel(self.output, graph, first);
        move |traits| {
            relabel(traits);
            traits.opaque = false;
        }
    }
}
