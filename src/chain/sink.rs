//! What a run is to make, and from which of its inputs.

use std::collections::HashSet;

use super::passes::{Chain, Pass};
use crate::color::{ColorSpace, Transfer};
use crate::effects::Role;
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
    /// The texture that holds the HDR rendition of a JPEG with a gain map.
    pub gain_map: Option<String>,
    /// Whether a pass on the way to it looks at the source's alpha, which must then stay until the end.
    pub needs_alpha: bool,
    /// Which of the frame's layers the chain is run on for it.
    pub layer: usize,
    /// Whether it shows the texture as it is on the way to another sink, rather than being made for its own sake.
    pub is_dump: bool,
}

impl Sink {
    /// Whether it lies over black, and alpha can be left out from the start.
    pub fn flattens_first(&self) -> bool {
        self.encode.flattens(self.format()) && !self.needs_alpha
    }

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

    /// What its gain map is made from, if it has one: linear floats in the primaries of its `signal`, made as for PQ.
    pub fn hdr_rendition(&self, signal: ColorSpace) -> Result<Option<Self>> {
        let Some(texture) = self.gain_map.clone() else { return Ok(None) };
        if signal.transfer != Transfer::Srgb {
            return Err(Error::new("a gain map needs a picture with the sRGB curve").hint("leave out encode.transfer"));
        }
        let encode = Encode {
            transfer: Some(Transfer::Pq),
            primaries: Some(signal.primaries),
            depth: Some(32),
            alpha: Some(false),
            ..self.encode
        };
        Ok(Some(Self { texture, file: Some(FileFormat::Tiff), encode, gain_map: None, ..self.clone() }))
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
        let own = name.map(named).transpose()?;
        let (texture, encode, gain_map) =
            own.map_or((&self.output, self.encode, &self.gain_map), |own| (&own.texture, own.encode, &own.gain_map));
        let gain_map = gain_map.clone().filter(|_| file == Some(FileFormat::Jpeg));
        // An output that is made of another input alone has no place among the source's layers.
        let made_from = self.lineage(texture);
        let reads_source =
            self.passes.iter().any(|pass| made_from.contains(&*pass.writes) && pass.reads.contains(&self.source));
        let encode = Encode {
            keep_layers: encode.keep_layers && (name.is_none() || reads_source || *texture == self.source),
            ..encode
        };
        file.map_or(Ok(()), |file| encode.check(file))?;
        let sink =
            Sink { texture: texture.clone(), file, encode, gain_map, needs_alpha: false, layer: 0, is_dump: false };
        let needed = self.needs(&sink);
        let is_matte_of_source = |mask: &String| self.inputs.iter().all(|input| input.name != *mask);
        let looks_at_alpha = |pass: &Pass| {
            pass.role == Role::Compositing || pass.mask.is_some() && pass.reads.last().is_some_and(is_matte_of_source)
        };
        let needs_alpha = self.passes.iter().any(|pass| needed.contains(&*pass.writes) && looks_at_alpha(pass));
        Ok(Sink { needs_alpha, ..sink })
    }

    /// The textures that a sink is made from.
    pub(crate) fn needs<'a>(&'a self, sink: &'a Sink) -> HashSet<&'a str> {
        [&sink.texture].into_iter().chain(&sink.gain_map).flat_map(|texture| self.lineage(texture)).collect()
    }

    /// A sink of linear floats for each texture on the way to these.
    pub(crate) fn dumps(&self, sinks: &[Sink]) -> Vec<Sink> {
        let made: HashSet<&str> = sinks.iter().flat_map(|sink| self.lineage(&sink.texture)).collect();
        let Encode { transfer, white_nits, .. } = self.encode;
        let encode = Encode { transfer, white_nits, depth: Some(32), keep_layers: false, ..Encode::DEFAULT };
        let dump = |name: &str| Sink {
            texture: name.into(),
            file: Some(FileFormat::Exr),
            encode,
            gain_map: None,
            needs_alpha: false,
            layer: 0,
            is_dump: true,
        };
        self.textures().filter(|name| made.contains(name)).map(dump).collect()
    }
}
