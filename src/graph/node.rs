//! One node of the graph, and the builder that effects fill it in with.

use std::sync::Arc;

use super::{Format, Graph, Tex};
use crate::color::{ColorSpace, ColorState, Primaries};
use crate::image::{Sample, Size};
use crate::shader::{Footprint, Kernel, Resource};

/// How a texture's brightest value relates to the source's, as long as no curve has bent it.
#[derive(Clone, Copy, Debug)]
pub struct Headroom {
    pub gain: f64,
    /// Whether the frame's metered exposure multiplies it too.
    pub metered: bool,
}

/// What is known of a node's result.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub size: Size,
    /// The display window, in this texture's pixels.
    pub frame_origin: [f64; 2],
    pub frame_size: [f64; 2],
    pub pixel_aspect: f32,
    pub color: ColorState,
    /// Which of the graph's foreign spaces it is in, where `color` has no space.
    pub foreign: Option<usize>,
    /// Whether it was made by halving, so that its texels lie on an exact 2:1 grid that may overhang the picture.
    pub is_pyramid_level: bool,
    /// Whether alpha is 1 everywhere, in which case nothing computes or stores it.
    pub opaque: bool,
    pub headroom: Option<Headroom>,
    /// Whether the values may lie outside what a half float holds.
    pub needs_float_range: bool,
}

impl Traits {
    pub fn frame_centre(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.frame_origin[axis] + self.frame_size[axis] / 2.0)
    }

    pub fn primaries(&self) -> Primaries {
        self.color.primaries()
    }
}

/// The pass of the chain that a node belongs to.
#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    pub effect: &'static str,
}

/// A user's `@fragment` entry point.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub source: Arc<str>,
    pub entry: String,
    /// The global that each of the node's reads is bound to, if the entry point uses it.
    pub textures: Vec<Option<String>>,
    pub resources: Vec<(String, Resource)>,
}

#[derive(Clone, Debug)]
pub enum Work {
    Input(Sample),
    Kernel(Kernel),
    Fragment(Fragment),
}

#[derive(Clone, Copy, Debug)]
pub enum Read {
    /// Only the pixel being computed.
    Pixel(Tex),
    /// Other pixels, up to so many of the input's rows away.
    Around(Tex, usize),
}

impl Read {
    pub fn tex(self) -> Tex {
        let (Self::Pixel(tex) | Self::Around(tex, _)) = self;
        tex
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub work: Work,
    pub reads: Vec<Read>,
    pub traits: Traits,
    /// `None` for glue: a conversion that no pass asked for by name, and that always folds into a neighbour.
    pub label: Option<Label>,
    /// What the chain calls the result.
    pub name: Option<String>,
    /// Set when the result must be a texture, of this format.
    pub format: Option<Format>,
    /// Whether it reads each input pixel so few times that per-pixel work may fold into those reads.
    pub absorbs: bool,
    /// Of its `fetch`, if it has one worth stating.
    pub footprint: Option<Footprint>,
    /// Whether it is too dear to compute twice.
    pub costly: bool,
    /// Whether its readers want only its red.
    pub is_lone_value: bool,
    /// Whether its kernel gets `params.glows` and `coverage` once the graph is whole.
    pub(super) is_told_of_glow: bool,
}

impl Node {
    pub(super) fn new(work: Work, traits: Traits) -> Self {
        Self {
            work,
            reads: Vec::new(),
            traits,
            label: None,
            name: None,
            format: None,
            absorbs: false,
            footprint: None,
            costly: false,
            is_lone_value: false,
            is_told_of_glow: false,
        }
    }

    /// How many channels of its result are worth computing.
    pub fn channels(&self) -> usize {
        if self.is_lone_value { 1 } else { 4 - usize::from(self.traits.opaque) }
    }
}

/// A node being described. It starts with the traits of its first input.
#[must_use]
pub struct Draft<'g> {
    pub(super) graph: &'g mut Graph,
    pub(super) node: Node,
}

impl Draft<'_> {
    /// Also reads `input` at its own pixel.
    pub fn and(mut self, input: Tex) -> Self {
        self.node.reads.push(Read::Pixel(input));
        self.node.traits.needs_float_range |= self.graph[input].needs_float_range;
        self
    }

    /// Also reads `input` through `fetch`, or through `fetch_second` if it already has a `fetch`.
    pub fn around(mut self, input: Tex, reach: usize) -> Self {
        self.node.reads.push(Read::Around(input, reach));
        self
    }

    /// The same picture at another size.
    pub fn size(mut self, size: Size) -> Self {
        let traits = &mut self.node.traits;
        for (axis, (new, old)) in size.sides().into_iter().zip(traits.size.sides()).enumerate() {
            traits.frame_origin[axis] *= new as f64 / old as f64;
            traits.frame_size[axis] *= new as f64 / old as f64;
        }
        traits.is_pyramid_level &= traits.size == size;
        traits.size = size;
        self
    }

    /// Changes what is known of the result.
    pub fn traits(mut self, change: impl FnOnce(&mut Traits)) -> Self {
        change(&mut self.node.traits);
        self
    }

    /// The result is no longer in proportion to the scene's light, and fits a half float.
    pub fn bounded(self) -> Self {
        self.traits(|traits| (traits.headroom, traits.needs_float_range) = (None, false))
    }

    /// The result is the light of a display, in `space`.
    pub fn display_light(self, space: Option<ColorSpace>) -> Self {
        self.bounded().traits(|traits| (traits.color.space, traits.color.display_light) = (space, true))
    }

    /// Names one of the several nodes of a pass.
    pub fn stage(mut self, stage: impl std::fmt::Display) -> Self {
        self.node.label.iter_mut().for_each(|label| label.name = format!("{}.{stage}", label.name));
        self
    }

    pub fn absorbing(mut self) -> Self {
        self.node.absorbs = true;
        self
    }

    /// Its `fetch` reaches as far across as it does down, on a grid with so many half texels to a pixel.
    pub fn square(mut self, half_texels: i32) -> Self {
        let footprint = |read: &Read| match *read {
            Read::Around(_, reach) => Some(Footprint { half_texels, reach }),
            Read::Pixel(_) => None,
        };
        self.node.footprint = self.node.reads.iter().find_map(footprint);
        self
    }

    pub fn costly(mut self) -> Self {
        self.node.costly = true;
        self
    }

    pub fn lone_value(mut self) -> Self {
        self.node.is_lone_value = true;
        self
    }

    /// Lets the kernel call `coverage`, from `coverage.wgsl`.
    pub fn told_of_glow(mut self) -> Self {
        self.node.is_told_of_glow = true;
        self
    }

    pub fn glue(mut self) -> Self {
        self.node.label = None;
        self
    }

    pub fn add(mut self) -> Tex {
        self.node.traits.color.straight &= !self.node.traits.opaque;
        self.graph.push(self.node)
    }
}
