//! Expands a chain's passes into a graph, and plans it.

use std::collections::HashMap;

use super::{Chain, Input};
use crate::Result;
use crate::color::ColorSpace;
use crate::effects::decoded;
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
    /// A texture as linear floats, as it is for an output with alpha or, if `flattened`, without.
    Texture {
        name: String,
        flattened: bool,
    },
}

impl Chain {
    /// How a target is written.
    pub(crate) fn encoding(&self, target: &Target) -> (FileFormat, Encode) {
        let own = self.encode;
        match *target {
            Target::File(file) => (file, own),
            Target::Movie(file) => (file, Encode { alpha: own.alpha.or(Some(false)), ..own }),
            Target::Screen => (FileFormat::Tiff, own),
            Target::Texture { flattened, .. } => {
                let Encode { transfer, white_nits, .. } = own;
                let (depth, alpha) = (Some(32), Some(!flattened));
                (FileFormat::Exr, Encode { transfer, white_nits, depth, alpha, keep_layers: false, ..Encode::DEFAULT })
            }
        }
    }

    /// Whether a target is the picture over black.
    pub(crate) fn is_flattened(&self, target: &Target) -> bool {
        let (file, encode) = self.encoding(target);
        encode.flattens(file)
    }

    /// `inputs` describes the source, then each of the chain's further inputs.
    pub(crate) fn plan(&self, inputs: &[InputSpec], target: &Target, merge: bool, max_pixels: u64) -> Result<Plan> {
        let (file, encode) = self.encoding(target);
        let output = if let Target::Texture { name, .. } = target { name } else { &self.output };
        let mut graph = Graph::new(encode, file);
        graph.wraps = self.wraps.unwrap_or(inputs[0].wraps);
        let mut textures = self.add_inputs(&mut graph, inputs, file, &encode)?;

        let mut declared = None;
        for pass in &self.passes {
            if textures.contains_key(output.as_str()) {
                break;
            }
            let reads: Vec<Tex> = pass.reads.iter().map(|name| textures[name.as_str()]).collect();
            let size = pass.resolution.map(|share| scaled(inputs[0].size, share));
            let label = Label { name: pass.name.clone(), effect: pass.effect.name };
            let is_skipped = pass.is_skipped(inputs[0].is_finished);
            let mut tex = graph
                .expand(label, |graph| if is_skipped { Ok(reads[0]) } else { pass.recipe.expand(graph, &reads, size) })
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

    /// Adds the input images, each decoded and in the source's primaries, and gives them by name.
    fn add_inputs(
        &self,
        graph: &mut Graph,
        inputs: &[InputSpec],
        file: FileFormat,
        encode: &Encode,
    ) -> Result<HashMap<&str, Tex>> {
        let stored: Vec<Tex> = self.textures().zip(inputs).map(|(name, spec)| graph.input(name, spec)).collect();
        let is_copy = self.passes.is_empty() && file == FileFormat::Exr && encode.primaries.is_none();
        let mut source = if encode.flattens(file) { graph.flattened(stored[0]) } else { stored[0] };
        if !is_copy && !self.takes_stored_numbers {
            source = decoded(graph, source)?;
        }
        let primaries = graph[source].primaries();
        let mut textures = HashMap::from([(self.source.as_str(), source)]);
        for (Input { name, .. }, &tex) in self.inputs.iter().zip(&stored[1..]) {
            let tex = decoded(graph, tex).map_err(|error| error.context(format_args!("the input `{name}`")))?;
            let is_alike = graph[tex].primaries() == primaries;
            textures.insert(name, if is_alike { tex } else { graph.convert(tex, ColorSpace::linear(primaries)) });
        }
        Ok(textures)
    }
}

/// Rounds up, as a pyramid's levels do. The small margin forgives a share like 0.1, which a float overshoots.
fn scaled(size: Size, share: f64) -> Size {
    size.sides().map(|side| (side as f64 * share - 1e-6).ceil().max(1.0) as usize).into()
}
