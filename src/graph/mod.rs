//! The graph that effects expand into: nodes that each compute a texture from earlier ones.
//!
//! Effects say what they read and in which colour state. Which nodes become real textures is the planner's affair.

mod convert;
mod deliver;
mod format;
mod node;
mod resample;

use std::ops::Index;

pub use deliver::Output;
pub use format::Format;
pub use node::{Draft, Fragment, Headroom, Label, Node, Read, Traits, Work};

use crate::color::{ColorSpace, ColorState, Primaries, Transfer};
use crate::image::{Encode, FileFormat, Header, Image, Rect, Sample, Size};
use crate::shader::Kernel;

/// The result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tex(pub usize);

/// All that planning needs to know of an input image. Frames that agree in this share a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputSpec {
    pub size: Size,
    /// The display window, measured from the corner of the pixels.
    pub frame: Rect,
    pub pixel_aspect: f32,
    pub sample: Sample,
    pub format: Format,
    pub color: ColorState,
    pub opaque: bool,
}

impl InputSpec {
    pub fn of(image: &Image) -> Self {
        Self::new(&image.header, image.pixels.layout().sample, image.opaque)
    }

    pub fn new(header: &Header, sample: Sample, opaque: bool) -> Self {
        Self {
            size: header.data_window.size,
            frame: header.display_window.relative_to(header.data_window),
            pixel_aspect: header.pixel_aspect,
            sample,
            format: Format::holding(sample),
            color: header.color,
            opaque,
        }
    }

    /// An opaque render of a size and format.
    pub fn assumed(size: Size, format: Format) -> Self {
        let sample = format.sample();
        let color =
            ColorState::premultiplied(if sample.is_float() { ColorSpace::LINEAR_REC709 } else { ColorSpace::SRGB });
        Self { size, frame: Rect::at_origin(size), pixel_aspect: 1.0, sample, format, color, opaque: true }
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
    /// The pass being expanded.
    label: Option<Label>,
    encode: Encode,
    file: FileFormat,
    /// The display of the latest OpenColorIO view.
    display: Option<ColorSpace>,
    conversions: Vec<((Tex, ColorSpace, bool), Tex)>,
}

impl Graph {
    /// A graph whose result is bound for a file of this format.
    pub fn new(encode: Encode, file: FileFormat) -> Self {
        Self { nodes: Vec::new(), clips: Vec::new(), label: None, encode, file, display: None, conversions: Vec::new() }
    }

    /// Adds an input image. Inputs come before all other nodes, and the source first.
    pub fn input(&mut self, name: &str, spec: &InputSpec) -> Tex {
        let is_hdr_signal = spec.color.space.is_some_and(|space| space.transfer.is_hdr());
        let headroom = spec.color.space.filter(|_| self.nodes.is_empty() && (spec.sample.is_float() || is_hdr_signal));
        let traits = Traits {
            size: spec.size,
            frame_origin: [spec.frame.x as f64, spec.frame.y as f64],
            frame_size: spec.frame.size.sides().map(|side| side as f64),
            pixel_aspect: spec.pixel_aspect,
            color: ColorState { straight: spec.color.straight && !spec.opaque, ..spec.color },
            opaque: spec.opaque,
            headroom: headroom.map(|space| Headroom { gain: space.transfer.peak().into(), metered: false }),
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

    /// The signal that the output holds, which is what passes mean by "encoded". It is sRGB for a linear output.
    pub fn encoding(&self) -> ColorSpace {
        let signal = self.signal();
        if signal.transfer == Transfer::Linear { ColorSpace { transfer: Transfer::Srgb, ..signal } } else { signal }
    }

    /// What `[encode]` asks for, else what the latest view shows, else sRGB.
    fn signal(&self) -> ColorSpace {
        let display = self.display.unwrap_or(ColorSpace::SRGB);
        let transfer = self.encode.transfer.unwrap_or(display.transfer);
        let usual =
            if transfer.is_hdr() && !display.transfer.is_hdr() { Primaries::REC2020 } else { display.primaries };
        let asked = self.encode.primaries.filter(|_| !matches!(self.file, FileFormat::Exr | FileFormat::Hdr));
        ColorSpace::new(asked.unwrap_or(usual), transfer)
    }

    /// Makes a view's display the default for the output.
    pub fn set_display(&mut self, display: ColorSpace) {
        self.display = Some(display);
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
