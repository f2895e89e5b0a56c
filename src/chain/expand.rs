//! Expands a chain's passes into a graph, and plans it.

use std::collections::HashMap;

use super::Chain;
use crate::Result;
use crate::color::ColorSpace;
use crate::graph::{Graph, InputSpec, Label, Tex};
use crate::image::{Encode, FileFormat, Size};
use crate::plan::Plan;

/// What a plan is to make.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    File(FileFormat),
    /// A frame of a movie, which has no alpha unless the chain asks for it.
    Movie(FileFormat),
    /// The last pass's declared format if it has one, else what a PNG takes.
    Screen,
    /// A texture as linear floats.
    Texture(String),
}

impl Chain {
    /// How a target is written.
    pub(crate) fn encoding(&self, target: &Target) -> (FileFormat, Encode) {
        let own = self.encode;
        match *target {
            Target::File(file) => (file, own),
            Target::Movie(file) => (file, Encode { alpha: own.alpha.or(Some(false)), ..own }),
            Target::Screen => (FileFormat::Tiff, own),
            Target::Texture(_) => (
                FileFormat::Exr,
                Encode { transfer: own.transfer, depth: Some(32), keep_layers: false, ..Encode::DEFAULT },
            ),
        }
    }

    /// `inputs` describes the source, then each of the chain's further inputs.
    pub(crate) fn plan(&self, inputs: &[InputSpec], target: &Target, merge: bool, max_pixels: u64) -> Result<Plan> {
        let (file, encode) = self.encoding(target);
        let output = if let Target::Texture(name) = target { name } else { &self.output };
        let mut graph = Graph::new(encode, file);
        let sources: Vec<Tex> = self.textures().zip(inputs).map(|(name, spec)| graph.input(name, spec)).collect();
        let primaries = graph[sources[0]].primaries();
        let mut follow_source = |tex: Tex| {
            if graph[tex].primaries() == primaries {
                tex
            } else {
                graph.convert(tex, ColorSpace::linear(primaries), false)
            }
        };
        let mut textures: HashMap<&str, Tex> =
            self.textures().zip(sources).map(|(name, tex)| (name, follow_source(tex))).collect();

        let mut declared = None;
        for pass in &self.passes {
            if textures.contains_key(output.as_str()) {
                break;
            }
            let reads: Vec<Tex> = pass.reads.iter().map(|name| textures[name.as_str()]).collect();
            let size = pass.resolution.map(|share| scaled(inputs[0].size, share));
            let label = Label { name: pass.name.clone(), effect: pass.effect.name };
            let mut tex = graph
                .expand(label, |graph| pass.recipe.expand(graph, &reads, size))
                .and_then(|tex| graph[tex].size.within(max_pixels).map(|_| tex))
                .map_err(|error| error.context(format_args!("pass `{}`", pass.name)))?;
            graph.name(tex, &pass.writes);
            match pass.format {
                Some(format) if pass.writes != *output => tex = graph.store(tex, format),
                format => declared = format,
            }
            textures.insert(&pass.writes, tex);
        }
        let result = textures[output.as_str()];
        let output = match (target, declared) {
            (Target::Screen, Some(format)) => graph.present(result, format),
            _ => graph.deliver(result, declared)?,
        };
        let plan = Plan::new(graph, output, merge);
        // A wide blur pads its levels, so only twice the limit means that something has really grown.
        plan.textures.iter().try_for_each(|texture| {
            texture.size.within(max_pixels.saturating_mul(2).saturating_add(1 << 16)).map(drop)
        })?;
        Ok(plan)
    }
}

/// Rounds up, as a pyramid's levels do. The small margin forgives a share like 0.1, which a float overshoots.
fn scaled(size: Size, share: f64) -> Size {
    size.sides().map(|side| (side as f64 * share - 1e-6).ceil().max(1.0) as usize).into()
}
