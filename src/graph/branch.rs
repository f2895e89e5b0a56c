//! What the graph knows while it is expanded for one sink, and what it hands to that sink.

use super::node::Tex;
use super::reduce::MeterId;
use super::traits::Traits;
use crate::color::{ColorSpace, ColorTag, Foreign, Mastering};
use crate::image::{Encode, FileFormat};

/// The kind of file that a branch is bound for.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    /// Which of the run's sinks it is.
    pub sink: usize,
    pub file: FileFormat,
    pub encode: Encode,
    /// Whether the picture lies over black, and alpha plays no part from the start.
    pub flattens_first: bool,
}

impl Destination {
    /// For a run with one sink.
    pub fn file(file: FileFormat, encode: Encode) -> Self {
        Self { sink: 0, file, encode, flattens_first: encode.flattens(file) }
    }
}

pub struct Branch {
    pub destination: Destination,
    /// The input that the chain is run on.
    pub source: Tex,
    /// The name of that input's layer, if the run has several.
    pub layer: Option<String>,
    pub first_node: usize,
    /// The conversions that have been made, so that each is made once.
    pub conversions: Vec<((Tex, ColorSpace), Tex)>,
    pub known: Knowledge,
    /// Whether a pass moves or mixes pixels.
    pub filters: bool,
    /// Whether pixels of another image come into it.
    pub takes_others: bool,
    /// Whether a pass adds light without adding alpha.
    pub adds_light: bool,
    /// Whether an input has light where its alpha is 0.
    pub has_glowing_input: bool,
    /// Whether the sink's samples are finer than half floats.
    pub needs_floats: bool,
    pub clips: Vec<Clip>,
    pub warnings: Vec<String>,
}

impl Branch {
    pub fn new(destination: Destination, source: Tex, layer: Option<String>, first_node: usize) -> Self {
        Self {
            destination,
            source,
            layer,
            first_node,
            conversions: Vec::new(),
            known: Knowledge::default(),
            filters: false,
            takes_others: false,
            adds_light: false,
            has_glowing_input: false,
            needs_floats: false,
            clips: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

/// What the inputs and passes so far have told of the output's colours.
#[derive(Default)]
pub struct Knowledge {
    /// The display of the latest OpenColorIO view.
    pub display: Option<ColorSpace>,
    /// Whether that view's encoding could not be told, so that sRGB stands in for it.
    pub is_display_untold: bool,
    /// The space that the source was assumed to be in, until a pass vouches for one.
    pub assumed: Option<ColorSpace>,
    pub mastering: Option<Mastering>,
    /// Whether data has been scaled or coloured to fit a picture.
    pub is_made_viewable: bool,
}

/// How an output is tagged, and why.
#[derive(Clone, Debug)]
pub struct OutputTag {
    pub tag: ColorTag,
    pub reason: &'static str,
    pub mastering: Option<Mastering>,
}

/// How a texture's brightest value relates to the source's.
#[derive(Clone, Debug)]
pub struct Headroom {
    pub gain: f64,
    /// The meters whose exposures multiply it too.
    pub meters: Vec<MeterId>,
}

/// A place where light above a level is cut off.
#[derive(Clone, Debug)]
pub struct Clip {
    /// Scaled so that the cut is at 1.
    pub headroom: Headroom,
    /// What becomes of the light, as in "is clipped".
    pub fate: &'static str,
    /// The pass that cuts it, unless the output does.
    pub pass: Option<String>,
}

/// A texture that leaves the device, and what its sink must know of it.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub sink: usize,
    pub tex: Tex,
    /// The input whose header and metadata it takes.
    pub source: usize,
    pub traits: Traits,
    /// What its numbers are, if they have no colour space of ours.
    pub foreign: Option<Foreign>,
    pub tag: OutputTag,
    pub headroom: Option<Headroom>,
    /// Whether it may have something where its source has no pixels.
    pub may_spread: bool,
    pub clips: Vec<Clip>,
    pub warnings: Vec<String>,
}
