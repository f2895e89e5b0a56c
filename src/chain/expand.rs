//! Expands a chain's passes into a graph, and plans it.

use std::collections::HashMap;

use super::passes::{Chain, Mask, Pass};
use super::sink::{Sink, View, Wiring};
use crate::color::ColorSpace;
use crate::effects::decoded;
use crate::graph::{Destination, Graph, InputSpec, Label, Tex};
use crate::image::{Content, FileFormat};
use crate::pixels::Size;
use crate::plan::Plan;
use crate::{Error, Result};

impl Chain {
    pub(crate) fn plan(&self, wiring: &Wiring, fuses: bool, max_pixels: u64) -> Result<Plan> {
        let plan = Plan::new(self.graph(wiring, max_pixels)?, fuses);
        // A wide blur pads its levels, so only twice the limit means that something has really grown.
        let limit = max_pixels.saturating_mul(2).saturating_add(1 << 16);
        plan.textures.iter().try_for_each(|texture| texture.size().within(limit).map(drop))?;
        Ok(plan)
    }

    pub(crate) fn graph(&self, wiring: &Wiring, max_pixels: u64) -> Result<Graph> {
        let Wiring { inputs, bindings, sinks } = wiring;
        let mut graph = Graph::new(inputs, self.wraps.unwrap_or(inputs[0].1.wraps));
        let destination = |(index, sink): (usize, &Sink)| Destination {
            sink: index,
            file: sink.format(),
            encode: sink.encode,
            flattens_first: sink.flattens_first(),
        };
        let dumps = sinks.iter().enumerate().filter(|(_, sink)| sink.is_dump);
        let mut dumps: HashMap<&str, Destination> = dumps.map(|dump| (&*dump.1.texture, destination(dump))).collect();
        for (index, sink) in sinks.iter().enumerate().filter(|(_, sink)| !sink.is_dump) {
            let binding = &bindings[sink.layer];
            for view in binding.views.iter().take(if sink.takes_all_views() { usize::MAX } else { 1 }) {
                let source = &inputs[view.source].1;
                // When every layer is processed, a look that is meant for light is not put on data.
                let only_frames = binding.layer.is_some() && source.content != Content::Color;
                let mut branch = |graph: &mut Graph, sink: &Sink| {
                    graph.begin_branch(destination((index, sink)), view.source, binding.layer.clone());
                    let textures = HashMap::new();
                    Expansion { chain: self, graph, sink, view, source, only_frames, textures, max_pixels }
                        .run(&mut dumps)?;
                    graph.end_branch();
                    Ok::<_, Error>(graph.signal())
                };
                let signal = branch(&mut graph, sink)?;
                if let Some(rendition) = sink.hdr_rendition(signal)?.filter(|_| !only_frames) {
                    branch(&mut graph, &rendition)?;
                }
            }
        }
        Ok(graph)
    }
}

/// The chain, being expanded for one view of one sink.
struct Expansion<'a, 'g> {
    chain: &'a Chain,
    graph: &'g mut Graph,
    sink: &'a Sink,
    view: &'a View,
    source: &'a InputSpec,
    /// Whether only passes that change the size or the window are run.
    only_frames: bool,
    textures: HashMap<&'a str, Tex>,
    max_pixels: u64,
}

impl<'a> Expansion<'a, '_> {
    /// Also delivers, and removes, those of the `dumps` that it passes.
    fn run(mut self, dumps: &mut HashMap<&str, Destination>) -> Result<()> {
        let (chain, sink) = (self.chain, self.sink);
        let (needed, mut declared) = (chain.lineage(&sink.texture), None);
        for name in chain.given_textures().filter(|name| needed.contains(name)) {
            if let Some(destination) = dumps.remove(name) {
                let is_read_as_data = chain.passes.iter().flat_map(Pass::each_read).any(|read| read == (name, true));
                let tex = self.texture(name, is_read_as_data)?;
                self.graph.dump(tex, destination);
            }
        }
        for pass in chain.passes.iter().filter(|pass| needed.contains(&*pass.writes)) {
            let mut tex = self.pass(pass)?;
            match pass.format.filter(|_| !self.only_frames) {
                Some(format) if pass.writes != sink.texture => tex = self.graph.store(tex, format),
                format => declared = format,
            }
            self.textures.insert(&pass.writes, tex);
            dumps.remove(&*pass.writes).into_iter().for_each(|destination| self.graph.dump(tex, destination));
        }
        let result = self.texture(&sink.texture, false)?;
        match (sink.file, declared) {
            (None, Some(format)) => self.graph.present(result, format),
            _ => self.graph.deliver(result, declared)?,
        }
        Ok(())
    }

    fn pass(&mut self, pass: &'a Pass) -> Result<Tex> {
        let reads: Vec<Tex> =
            pass.each_read().map(|(name, as_stored)| self.texture(name, as_stored)).collect::<Result<_>>()?;
        if self.only_frames && !pass.role.changes_only_the_frame() {
            return Ok(reads[0]);
        }
        let view = self.view;
        let found = pass.guides.iter().filter(|(_, input)| view.named.iter().any(|(name, _)| name == input));
        self.graph.guides = found.map(|(key, input)| Ok((*key, self.texture(input, false)?))).collect::<Result<_>>()?;
        let size = pass.resolution.map(|share| scaled(self.source.size, share));
        let is_skipped = pass.is_skipped(self.source.is_finished);
        let label = Label { name: pass.name.clone(), effect: pass.effect.name };
        let expand = |graph: &mut Graph| match (pass.mask, reads.split_last()) {
            _ if is_skipped => Ok(reads[0]),
            (Some(Mask { is_inverted }), Some((&mask, reads))) => {
                let result = pass.recipe.expand(graph, reads, size)?;
                graph.masked(reads[pass.recipe.unmasked_read.min(reads.len() - 1)], result, mask, is_inverted)
            }
            _ => pass.recipe.expand(graph, &reads, size),
        };
        let tex = self
            .graph
            .expand(label, pass.format, expand)
            .and_then(|tex| self.graph[tex].size.within(self.max_pixels).map(|_| tex))
            .map_err(|error| error.context(format_args!("pass `{}`", pass.name)))?;
        self.graph.name(tex, &pass.writes);
        Ok(tex)
    }

    /// The texture of this name. An input is decoded and given the source's primaries, unless it is wanted `as_stored`.
    fn texture(&mut self, name: &'a str, as_stored: bool) -> Result<Tex> {
        let Self { chain, sink, view, .. } = *self;
        let named = view.named.iter().find(|(own, _)| own == name).map(|(_, input)| *input);
        let tex = match (named, self.textures.get(name)) {
            (None, _) if name == chain.source && as_stored => return Ok(self.stored_source()),
            (Some(input), _) if as_stored => return Ok(self.graph.input(input)),
            (_, Some(&tex)) => return Ok(tex),
            (Some(input), None) => {
                let (source, stored) = (self.texture(&chain.source, false)?, self.graph.input(input));
                let tex =
                    decoded(self.graph, stored).map_err(|error| error.context(format_args!("the input `{name}`")))?;
                let primaries = self.graph[source].primaries();
                if self.graph[tex].primaries() == primaries {
                    tex
                } else {
                    self.graph.convert(tex, ColorSpace::linear(primaries))
                }
            }
            (None, None) if chain.takes_stored_numbers => self.stored_source(),
            (None, None) => {
                let is_copy =
                    name == sink.texture && sink.file == Some(FileFormat::Exr) && sink.encode.primaries.is_none();
                let stored = Tex(view.source);
                let source = if sink.flattens_first() { self.graph.flattened(stored) } else { stored };
                if is_copy { source } else { decoded(self.graph, source)? }
            }
        };
        self.textures.insert(name, tex);
        Ok(tex)
    }

    /// Flattening straight alpha would change the numbers, so that is left until the end.
    fn stored_source(&mut self) -> Tex {
        let stored = Tex(self.view.source);
        let flattens = self.sink.flattens_first() && !self.graph[stored].color.straight;
        if flattens { self.graph.flattened(stored) } else { stored }
    }
}

/// Rounds up, as a pyramid's levels do. The small margin forgives a share like 0.1, which a float overshoots.
fn scaled(size: Size, share: f64) -> Size {
    size.sides().map(|side| (side as f64 * share - 1e-6).ceil().max(1.0) as usize).into()
}
