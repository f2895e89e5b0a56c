//! The colour spaces on either side of a user's shader.

use super::settings::{Request, unknown_keys};
use crate::diagnostic::Diagnostic;
use crate::effects::space::Space;
use crate::graph::{Graph, Tex, Traits};

#[derive(Clone)]
pub struct Spaces {
    pub inputs: Vec<Space>,
    pub output: Option<Space>,
}

impl Spaces {
    pub fn of(Request { settings, reads, .. }: &Request, problems: &mut Vec<Diagnostic>) -> Self {
        let names: Vec<&str> = reads.iter().map(String::as_str).collect();
        problems.extend(unknown_keys(Some(&settings.space), "input", &names));
        let inputs = names.iter().enumerate().map(|(place, name)| settings.space_of(name, place)).collect();
        Self { inputs, output: settings.output_space }
    }

    /// The inputs in their spaces. Those that are in the same space as the first get its primaries too.
    pub fn convert(&self, graph: &mut Graph, inputs: &[Tex]) -> Vec<Tex> {
        let first = self.inputs[0].convert(graph, inputs[0]);
        let leads = graph[first].color.space.is_some() && self.inputs[0] != Space::Data;
        let convert = |(&other, &space): (&Tex, &Space)| {
            if leads && space == self.inputs[0] { graph.matching(other, first) } else { space.convert(graph, other) }
        };
        [first].into_iter().chain(inputs.iter().zip(&self.inputs).skip(1).map(convert)).collect()
    }

    /// What is known of the shader's result, which is little.
    pub fn result(&self, graph: &mut Graph, first: Tex) -> impl FnOnce(&mut Traits) + use<> {
        let relabel = Space::relabel(self.output, graph, first);
        move |traits| {
            relabel(traits);
            traits.opaque = false;
        }
    }
}
