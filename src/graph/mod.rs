//! The graph that effects expand into: nodes that each compute a texture from earlier ones.
//!
//! Effects say what they read and in which colour state. Which nodes become real textures is the planner's affair.

mod alpha;
mod convert;
mod deliver;
mod format;
mod node;
mod resample;
mod tag;

use std::ops::Index;

pub use deliver::Output;
pub use format::Format;
pub use node::{Draft, Fragment, Headroom, Label, Node, Read, Traits, Work};
pub use tag::OutputTag;

use crate::color::{ColorOrigin, ColorSpace, ColorState, Foreign};
use crate::image::{Coverage, Encode, FileFormat, Header, Image, Rect, Sample, Size};
use crate::shader::Kernel;

/// The result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tex(pub usize);

/// All that planning needs to know of an input image. Frames that agree in this share a plan.
#[derive(Clone, Debug, PartialEq)]
pub struct InputSpec {
    pub size: Size,
    /// The display window, measured from the corner of the pixels.
    pub frame: Rect,
    pub pixel_aspect: f32,
    pub sample: Sample,
    pub format: Format,
    pub color: ColorState,
    pub foreign: Option<Foreign>,
    /// Whether nothing told the colour space.
    pub is_assumed: bool,
    pub coverage: Coverage,
    /// Whether it is a picture made for a display, rather than the light of a scene.
    pub is_finished: bool,
    /// Whether its left edge meets its right, as a lat-long map's does.
    pub wraps: bool,
}

impl InputSpec {
    pub fn of(image: &Image) -> Self {
        // The clear border around a cropped render makes a matte of an opaque picture.
        let is_matte = !image.opaque && image.header.coverage == Coverage::Opaque;
        Self::new(
            &image.header,
            image.pixels.layout().sample,
            if is_matte { Coverage::Matte } else { image.header.coverage },
        )
    }

    pub fn new(header: &Header, sample: Sample, coverage: Coverage) -> Self {
        Self {
            size: header.data_window.size,
            frame: header.display_window.relative_to(header.data_window),
            pixel_aspect: header.pixel_aspect,
            sample,
            format: Format::holding(sample),
            color: header.color,
            foreign: header.foreign.clone(),
            is_assumed: header.color_origin == ColorOrigin::Assumed,
            coverage,
            is_finished: header.is_finished(),
            wraps: header.wraps,
        }
    }

    /// An opaque render of a size and format.
    pub fn assumed(size: Size, format: Format) -> Self {
        let sample = format.sample();
        let color =
            ColorState::premultiplied(if sample.is_float() { ColorSpace::LINEAR_REC709 } else { ColorSpace::SRGB });
        Self { format, ..Self::new(&Header::new(size, color), sample, Coverage::Opaque) }
    }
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

pub struct Graph {
    pub nodes: Vec<Node>,
    pub clips: Vec<Clip>,
    pub warnings: Vec<String>,
    /// What was taken from files that only this graph's inputs called for. It goes into the resume stamp.
    pub consulted: Vec<String>,
    /// The pass being expanded.
    label: Option<Label>,
    encode: Encode,
    file: FileFormat,
    known: tag::Knowledge,
    /// Whether filters read past the left edge from the right, and the other way round.
    pub wraps: bool,
    conversions: Vec<((Tex, ColorSpace), Tex)>,
    /// Whether a pass adds light without adding alpha.
    adds_light: bool,
    /// Whether an input has light where its alpha is 0.
    has_glowing_input: bool,
    /// Whether the source is taken as opaque because its alpha is 0 everywhere.
    has_unused_alpha: bool,
}

impl Graph {
    /// A graph whose result is bound for a file of this format.
    pub fn new(encode: Encode, file: FileFormat) -> Self {
        Self {
            nodes: Vec::new(),
            clips: Vec::new(),
            label: None,
            encode,
            file,
            known: tag::Knowledge::default(),
            wraps: false,
            warnings: Vec::new(),
            consulted: Vec::new(),
            conversions: Vec::new(),
            adds_light: false,
            has_glowing_input: false,
            has_unused_alpha: false,
        }
    }

    /// Adds an input image. Inputs come before all other nodes, and the source first.
    pub fn input(&mut self, name: &str, spec: &InputSpec) -> Tex {
        let is_hdr_signal = spec.color.space.is_some_and(|space| space.transfer.is_hdr());
        let headroom = spec.color.space.filter(|_| self.nodes.is_empty() && (spec.sample.is_float() || is_hdr_signal));
        let opaque = matches!(spec.coverage, Coverage::Opaque | Coverage::Unused);
        self.has_glowing_input |= spec.coverage == Coverage::Glow;
        self.has_unused_alpha |= spec.coverage == Coverage::Unused && self.nodes.is_empty();
        if self.nodes.is_empty() {
            self.known.assumed = spec.color.space.filter(|_| spec.is_assumed);
        }
        let traits = Traits {
            size: spec.size,
            frame_origin: [spec.frame.x as f64, spec.frame.y as f64],
            frame_size: spec.frame.size.sides().map(|side| side as f64),
            pixel_aspect: spec.pixel_aspect,
            color: ColorState { straight: spec.color.straight && !opaque, ..spec.color },
            foreign: spec.foreign.clone().map(|foreign| self.add_foreign(foreign)),
            opaque,
            is_pyramid_level: false,
            headroom: headroom.map(|space| Headroom { gain: self.peak(space.transfer), metered: false }),
            needs_float_range: spec.sample == Sample::F32,
        };
        self.push(Node {
            name: Some(name.into()),
            format: Some(spec.format),
            ..Node::new(Work::Input(spec.sample), traits)
        })
    }

    /// Runs `expand` with its nodes credited to a pass.
    pub fn expand<E>(&mut self, label: Label, expand: impl FnOnce(&mut Self) -> Result<Tex, E>) -> Result<Tex, E> {
        let first_new = self.nodes.len();
        self.label = Some(label);
        let mut result = expand(self)?;
        // Even a pass that changes nothing is a pass, with a texture of its own to name.
        if self.nodes[first_new..].iter().all(|node| node.label.is_none()) || result.0 < first_new {
            result = self.copy(result);
        }
        self.label = None;
        Ok(result)
    }

    pub fn source_size(&self) -> Size {
        self.nodes[0].traits.size
    }

    pub fn name(&mut self, tex: Tex, name: &str) {
        self.nodes[tex.0].name = Some(name.into());
    }

    /// Starts a node of the current pass that reads `input` at its own pixel.
    pub fn per_pixel(&mut self, kernel: Kernel, input: Tex) -> Draft<'_> {
        self.draft(Work::Kernel(kernel), input, Read::Pixel(input))
    }

    /// Starts a node of the current pass that reads `input` through `fetch`, up to `reach` of its rows away.
    pub fn filter(&mut self, kernel: Kernel, input: Tex, reach: usize) -> Draft<'_> {
        self.draft(Work::Kernel(kernel), input, Read::Around(input, reach))
    }

    /// Starts a node that draws a user's fragment shader, from any pixels of its inputs.
    pub fn fragment(&mut self, fragment: Fragment, inputs: &[Tex]) -> Draft<'_> {
        let reads = inputs.iter().map(|&input| Read::Around(input, crate::shader::ANYWHERE)).collect();
        let node = Node { reads, label: self.label.clone(), ..Node::new(Work::Fragment(fragment), self[inputs[0]]) };
        Draft { graph: self, node }
    }

    pub fn copy(&mut self, input: Tex) -> Tex {
        self.unchanged(input).add()
    }

    /// Starts a node that passes its input on.
    pub fn unchanged(&mut self, input: Tex) -> Draft<'_> {
        self.per_pixel(Kernel::new(include_str!("../../shaders/common/copy.wgsl")), input)
    }

    fn draft(&mut self, work: Work, like: Tex, read: Read) -> Draft<'_> {
        let node = Node { reads: vec![read], label: self.label.clone(), ..Node::new(work, self[like]) };
        Draft { graph: self, node }
    }

    fn push(&mut self, node: Node) -> Tex {
        self.nodes.push(node);
        Tex(self.nodes.len() - 1)
    }

    /// Adds a warning for every frame that is made by this graph.
    pub fn warn(&mut self, message: String) {
        self.warnings.push(message);
    }

    /// Notes that whatever in `tex` lies above `level` is cut off here.
    pub fn note_clip(&mut self, tex: Tex, level: f64, fate: &'static str) {
        let pass = self.label.as_ref().map(|label| label.name.clone());
        let headroom = self[tex].headroom.map(|headroom| Headroom { gain: headroom.gain / level, ..headroom });
        self.clips.extend(headroom.map(|headroom| Clip { headroom, fate, pass }));
    }
}

impl Index<Tex> for Graph {
    type Output = Traits;

    fn index(&self, tex: Tex) -> &Traits {
        &self.nodes[tex.0].traits
    }
}
