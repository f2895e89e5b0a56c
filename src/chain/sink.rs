//! What a run is to make, and from which of its inputs.

use std::collections::HashSet;

use super::passes::Chain;
use crate::graph::InputSpec;
use crate::image::{Encode, FileFormat};
use crate::{Error, Result, text};

/// One result of a run: a file, a frame of a stream, or a dump.
#[derive(Clone, Debug, PartialEq)]
pub struct Sink {
    pub texture: String,
    /// With none, it ends at the last pass's declared format if there is one, and else at what a PNG takes.
    pub file: Option<FileFormat>,
    pub encode: Encode,
    /// Which of the frame's layers the chain is run on for it.
    pub layer: usize,
    /// Whether it shows the texture as it is on the way to another sink, rather than being made for its own sake.
    pub is_dump: bool,
}

impl Sink {
    pub fn format(&self) -> FileFormat {
        self.file.unwrap_or(FileFormat::Tiff)
    }

    /// The same sinks for each of so many layers in turn. Each holds its layer alone.
    pub fn for_each_layer(sinks: &[Self], layers: usize) -> Vec<Self> {
        let of = |layer| {
            sinks.iter().map(move |sink| Self {
                layer,
                encode: Encode { keep_layers: false, ..sink.encode },
                ..sink.clone()
            })
        };
        (0..layers).flat_map(of).collect()
    }

    /// Whether it gets every view of a stereo layer, and not just the first.
    pub fn takes_all_views(&self) -> bool {
        self.file == Some(FileFormat::Exr) && self.encode.keep_layers
    }
}

/// Which input stands for each of the chain's names, when the chain is run on one layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// The layer's name, if every layer is being processed.
    pub layer: Option<String>,
    pub views: Vec<View>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub source: usize,
    /// The chain's `[inputs]`.
    pub named: Vec<(String, usize)>,
}

/// All that a plan depends on, besides the chain.
#[derive(Clone, Debug, PartialEq)]
pub struct Wiring {
    pub inputs: Vec<(String, InputSpec)>,
    /// For each layer.
    pub bindings: Vec<Binding>,
    pub sinks: Vec<Sink>,
}

impl Chain {
    /// The sink for one of `[outputs]`, or with no name for the chain's `output`.
    pub(crate) fn sink(&self, name: Option<&str>, file: Option<FileFormat>) -> Result<Sink> {
        let named = |name: &str| {
            self.outputs.iter().find(|output| output.name == name).ok_or_else(|| {
                let hint = text::suggest(name, self.outputs.iter().map(|output| &output.name));
                Error::new(format!("the chain has no output `{name}`")).hint(hint)
            })
        };
        let (texture, encode) =
            name.map(named).transpose()?.map_or((&self.output, self.encode), |own| (&own.texture, own.encode));
        // An output that is made of another input alone has no place among the source's layers.
        let made_from = self.lineage(texture);
        let reads_source =
            self.passes.iter().any(|pass| made_from.contains(&*pass.writes) && pass.reads.contains(&self.source));
        let encode = Encode {
            keep_layers: encode.keep_layers && (name.is_none() || reads_source || *texture == self.source),
            ..encode
        };
        file.map_or(Ok(()), |file| encode.check(file))?;
        Ok(Sink { texture: texture.clone(), file, encode, layer: 0, is_dump: false })
    }

    /// A sink of linear floats for each texture on the way to these.
    pub(crate) fn dumps(&self, sinks: &[Sink]) -> Vec<Sink> {
        let made: HashSet<&str> = sinks.iter().flat_map(|sink| self.lineage(&sink.texture)).collect();
        let Encode { transfer, white_nits, .. } = self.encode;
        let encode = Encode { transfer, white_nits, depth: Some(32), keep_layers: false, ..Encode::DEFAULT };
        let dump =
            |name: &str| Sink { texture: name.into(), file: Some(FileFormat::Exr), encode, layer: 0, is_dump: true };
        self.textures().filter(|name| made.contains(name)).map(dump).collect()
    }
}
