//! A pass with its parameters read and its files loaded, ready to be planned at any size.

use std::path::PathBuf;
use std::sync::Arc;

use super::caption::Caption;
use super::guide::Guide;
use super::meter::Meter;
use crate::Result;
use crate::color::Config;
use crate::diagnostic::Diagnostic;
use crate::graph::{Graph, Tex};
use crate::pixels::Size;

/// What a pass does to the picture, as far as the order of passes is concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Changes only the window, which suits data too.
    Framing,
    /// Changes only the size, which suits data too.
    Resizing,
    /// Mixes neighbouring pixels.
    Filter,
    Denoise,
    /// Lays one picture over another, by its alpha.
    Compositing,
    ToneMap,
    /// Adds a glow of the brightest light.
    Bloom,
    /// Needs the scene's light for other reasons.
    Lens,
    Grain,
    /// Works on encoded values, and so clips highlights.
    Encoded,
    /// Also looks at encoded values.
    AntiAliasing,
}

impl Role {
    pub fn changes_only_the_frame(self) -> bool {
        matches!(self, Self::Framing | Self::Resizing)
    }
}

type Expand = dyn Fn(&mut Graph, &[Tex], Option<Size>) -> Result<Tex> + Send + Sync;

pub struct Recipe {
    pub(super) expand: Box<Expand>,
    pub warnings: Vec<Diagnostic>,
    /// Why the CPU engine cannot run it, though a GPU can.
    pub cpu_refusal: Option<Diagnostic>,
    /// The files that it read, and a hash of what it took from them.
    pub files: Vec<PathBuf>,
    pub digest: u128,
    /// Whether it says itself what the source's numbers are, so that they must reach it undecoded.
    pub reads_stored_numbers: bool,
    /// For each texture that it reads, whether an input image must reach it just as it is stored.
    pub stored_reads: Vec<bool>,
    /// Which of the textures that it reads shows where a mask is 0, or the last if there are fewer.
    pub unmasked_read: usize,
    /// The text that it draws for each frame.
    pub caption: Option<Arc<Caption>>,
    pub guides: Vec<Guide>,
    pub meter: Option<Meter>,
    /// The OpenColorIO config that it uses.
    pub config: Option<Arc<Config>>,
}

impl Recipe {
    /// For an effect that keeps its size. Its inputs are first brought to the pass's resolution.
    pub fn new(expand: impl Fn(&mut Graph, &[Tex]) -> Tex + Send + Sync + 'static) -> Self {
        Self::fallible(move |graph, inputs| Ok(expand(graph, inputs)))
    }

    /// The same, for an effect that can fail as it is planned.
    pub fn fallible(expand: impl Fn(&mut Graph, &[Tex]) -> Result<Tex> + Send + Sync + 'static) -> Self {
        Self::sized(move |graph, inputs, size| {
            let size = size.unwrap_or(graph[inputs[0]].size);
            let inputs: Vec<Tex> = inputs.iter().map(|&input| graph.resampled(input, size)).collect();
            expand(graph, &inputs)
        })
    }

    /// For an effect that deals with sizes itself. It is given the pass's `resolution` in pixels, if there is one.
    pub fn sized(expand: impl Fn(&mut Graph, &[Tex], Option<Size>) -> Result<Tex> + Send + Sync + 'static) -> Self {
        Self {
            expand: Box::new(expand),
            warnings: Vec::new(),
            cpu_refusal: None,
            files: Vec::new(),
            digest: 0,
            reads_stored_numbers: false,
            stored_reads: Vec::new(),
            unmasked_read: 0,
            caption: None,
            guides: Vec::new(),
            meter: None,
            config: None,
        }
    }

    /// The same pass, expanded by `outer`, which is given the way that it was expanded so far.
    #[must_use]
    pub fn around(
        self,
        outer: impl Fn(&Expand, &mut Graph, &[Tex], Option<Size>) -> Result<Tex> + Send + Sync + 'static,
    ) -> Self {
        let inner = self.expand;
        Self { expand: Box::new(move |graph, inputs, size| outer(&*inner, graph, inputs, size)), ..self }
    }

    /// The same pass, which draws this text for each frame.
    #[must_use]
    pub fn captioned(self, caption: Option<Arc<Caption>>) -> Self {
        Self { caption, ..self }
    }

    /// Records what the pass was made from, for `--resume` and `--watch`.
    #[must_use]
    pub fn made_from(mut self, files: impl IntoIterator<Item = PathBuf>, digest: u128) -> Self {
        self.files.extend(files);
        self.digest = digest;
        self
    }

    pub fn expand(&self, graph: &mut Graph, inputs: &[Tex], size: Option<Size>) -> Result<Tex> {
        (self.expand)(graph, inputs, size)
    }
}

impl std::fmt::Debug for Recipe {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Recipe").finish_non_exhaustive()
    }
}
