//! One node of the graph.

use std::sync::Arc;

use super::format::Format;
use super::reduce::Reduction;
use super::traits::Traits;
use crate::pixels::Sample;
use crate::shader::{Footprint, Kernel, Resource};

/// The result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tex(pub usize);

/// The pass of the chain that a node belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub name: String,
    pub effect: &'static str,
}

/// A user's `@fragment` entry point.
#[derive(Clone, Debug, PartialEq)]
pub struct Fragment {
    pub source: Arc<str>,
    pub entry: String,
    /// How many channels it returns.
    pub components: usize,
    /// The global that each of the node's reads is bound to, if the entry point uses it.
    pub textures: Vec<Option<String>>,
    pub resources: Vec<(String, Resource)>,
}

/// What a network's layer has learnt.
#[derive(Debug, PartialEq)]
pub struct Weights {
    pub name: String,
    pub inputs: usize,
    pub outputs: usize,
    /// For each output and then each input, three rows of three.
    pub kernels: Vec<[[f32; 3]; 3]>,
    pub biases: Vec<f32>,
}

/// A 3×3 convolution with zeros past the edges, a bias, and then ReLU.
#[derive(Clone, Debug, PartialEq)]
pub struct Convolution {
    pub weights: Arc<Weights>,
    /// Whether its first input is first made twice as wide and tall, by repeating each pixel.
    pub doubles: bool,
    /// Whether only the greatest of each 2×2 results is kept.
    pub pools: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    Input(Sample),
    Kernel(Kernel),
    Fragment(Fragment),
    Convolve(Convolution),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub tex: Tex,
    pub access: Access,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    /// Only the pixel being computed, which the kernel gets as an argument.
    Pixel,
    /// Other pixels, up to `reach` of the input's rows away, through the function of this name.
    Around { name: String, reach: usize },
    /// What a reduction came to, through the function of this name.
    Value(&'static str),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub work: Work,
    pub reads: Vec<Read>,
    pub traits: Traits,
    /// The reduction that it feeds.
    pub reduction: Option<Reduction>,
    /// False if a reduction is all that it makes.
    pub has_pixels: bool,
    /// `None` for a conversion, which no pass asked for by name and which always fuses with a neighbour.
    pub label: Option<Label>,
    /// The first node of the pass that made it, which tells the passes apart.
    pub pass: usize,
    /// What the chain calls the result.
    pub name: Option<String>,
    /// Set when the result must be a texture, of this format.
    pub format: Option<Format>,
    /// Set when the result goes to a sink, which takes samples of this type.
    pub sink_sample: Option<Sample>,
    /// Whether it reads each input pixel so few times that per-pixel work may fuse with those reads.
    pub absorbs: bool,
    /// How far from its own pixel its first filtered read goes, if that is a square.
    pub footprint: Option<Footprint>,
    /// Whether it is too dear to compute twice.
    pub costly: bool,
    /// Whether it stands for the blending of its second input onto its first.
    pub is_blend: bool,
    /// Whether its kernel gets `params.glows` and `coverage` once its branch is whole.
    pub is_told_of_glow: bool,
}

impl Node {
    pub fn new(work: Work, traits: Traits) -> Self {
        Self {
            work,
            reads: Vec::new(),
            traits,
            reduction: None,
            has_pixels: true,
            label: None,
            pass: 0,
            name: None,
            format: None,
            sink_sample: None,
            absorbs: false,
            footprint: None,
            costly: false,
            is_blend: false,
            is_told_of_glow: false,
        }
    }

    /// How many channels of its result are worth computing.
    pub fn channels(&self) -> usize {
        if self.has_pixels { self.traits.channels() } else { 0 }
    }

    pub fn is_input(&self) -> bool {
        matches!(self.work, Work::Input(_))
    }

    pub fn is_convolution(&self) -> bool {
        matches!(self.work, Work::Convolve(_))
    }

    /// Whether its sample type is settled, whatever range or precision its values would need.
    pub fn has_fixed_precision(&self) -> bool {
        self.format.is_some() || self.is_convolution()
    }

    /// Whether it moves or mixes pixels.
    pub fn filters(&self) -> bool {
        self.reads.iter().any(|read| matches!(read.access, Access::Around { .. }))
    }
}
