//! The graph, and the builder with which effects add nodes to it.

use std::ops::Index;

use super::branch::{Branch, Clip, Delivery, Destination, Headroom};
use super::format::Format;
use super::input::{Drawing, InputSpec};
use super::node::{Access, Fragment, Label, Node, Read, Tex, Work};
use super::reduce::{MeterId, Purpose, Reduction, Subject};
use super::traits::Traits;
use crate::color::{ColorSpace, ColorState, Foreign};
use crate::image::{Content, Coverage, Encode, FileFormat};
use crate::pixels::{Rect, Sample, Size};
use crate::shader::{ANYWHERE, FETCH, Footprint, Kernel, wgsl};

pub struct Graph {
    pub nodes: Vec<Node>,
    pub deliveries: Vec<Delivery>,
    /// What was taken from files that only this graph's inputs called for. It goes into the resume stamp.
    pub consulted: Vec<String>,
    /// The inputs that passes draw for each frame.
    pub drawings: Vec<(Tex, Drawing)>,
    pub(super) inputs: Vec<InputSpec>,
    pub(super) branch: Branch,
    pub(super) foreign: Vec<Foreign>,
    /// The pass being expanded.
    pub(super) label: Option<Label>,
    pub(super) pass_format: Option<Format>,
    /// The guides that were found for that pass, by their keys.
    pub guides: Vec<(&'static str, Tex)>,
    wraps: bool,
}

impl Graph {
    /// A graph of only its named inputs, which are the nodes from 0 on. With `wraps`, filters read past the left edge
    /// from the right, and the other way round.
    pub fn new(inputs: &[(String, InputSpec)], wraps: bool) -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            deliveries: Vec::new(),
            consulted: Vec::new(),
            drawings: Vec::new(),
            inputs: inputs.iter().map(|(_, spec)| spec.clone()).collect(),
            branch: Branch::new(Destination::file(FileFormat::Exr, Encode::DEFAULT), Tex(0), None, 0),
            foreign: Vec::new(),
            label: None,
            pass_format: None,
            guides: Vec::new(),
            wraps,
        };
        for (name, spec) in inputs {
            let opaque = spec.coverage.is_opaque();
            let traits = Traits {
                size: spec.size,
                frame_origin: [spec.frame.x as f64, spec.frame.y as f64],
                frame_size: spec.frame.size.sides().map(|side| side as f64),
                pixel_aspect: spec.pixel_aspect,
                content: spec.content,
                components: spec.components,
                is_as_read: true,
                color: ColorState { straight: spec.color.straight && !opaque, ..spec.color },
                foreign: spec.foreign.clone().map(|foreign| graph.add_foreign(foreign)),
                opaque,
                is_pyramid_level: false,
                headroom: None,
                needs_float_range: spec.sample == Sample::F32,
            };
            let node = Node::new(Work::Input(spec.sample), traits);
            graph.nodes.push(Node { name: Some(name.clone()), format: Some(spec.format), ..node });
        }
        graph
    }

    /// Starts the branch for a sink, and gives the input of this number as its source.
    pub fn begin_branch(&mut self, destination: Destination, source: usize, layer: Option<String>) -> Tex {
        self.branch = Branch::new(destination, Tex(source), layer, self.nodes.len());
        let InputSpec { color, sample, is_assumed, .. } = self.inputs[source];
        self.branch.known.assumed = color.space.filter(|_| is_assumed);
        let may_pass_white = color.space.filter(|space| sample.is_float() || space.transfer.is_hdr());
        self.nodes[..self.inputs.len()].iter_mut().for_each(|input| input.traits.headroom = None);
        self.nodes[source].traits.headroom =
            may_pass_white.map(|space| space.transfer.peak(destination.encode.white_nits));
        self.input(source)
    }

    /// Takes an input into the branch.
    pub fn input(&mut self, index: usize) -> Tex {
        self.branch.has_glowing_input |= self.inputs[index].coverage == Coverage::Glow;
        self.branch.takes_others |= index != self.branch.source.0;
        Tex(index)
    }

    /// Runs `expand` with its nodes credited to a pass, which may have declared a format.
    pub fn expand<E>(
        &mut self,
        label: Label,
        format: Option<Format>,
        expand: impl FnOnce(&mut Self) -> Result<Tex, E>,
    ) -> Result<Tex, E> {
        let first_new = self.nodes.len();
        (self.label, self.pass_format) = (Some(label), format);
        let mut result = expand(self)?;
        // Even a pass that changes nothing is a pass, with a texture of its own to name.
        if self.nodes[first_new..].iter().all(|node| node.label.is_none()) || result.0 < first_new {
            result = self.copy(result);
        }
        self.nodes[first_new..].iter_mut().for_each(|node| node.pass = first_new);
        self.branch.filters |= self.nodes[first_new..].iter().any(Node::filters);
        (self.label, self.pass_format) = (None, None);
        Ok(result)
    }

    /// The nodes with their numbers, in order but for the drawings, which come with the other inputs.
    pub fn inputs_first(&self) -> impl Iterator<Item = (usize, &Node)> {
        let of = |is_input| self.nodes.iter().enumerate().filter(move |(_, node)| node.is_input() == is_input);
        of(true).chain(of(false))
    }

    pub fn source_size(&self) -> Size {
        self[self.branch.source].size
    }

    pub fn wraps(&self) -> bool {
        self.wraps
    }

    pub fn name(&mut self, tex: Tex, name: &str) {
        self.nodes[tex.0].name = Some(name.into());
    }

    /// Starts a node of the current pass that reads `input` at its own pixel.
    pub fn per_pixel(&mut self, kernel: Kernel, input: Tex) -> Draft<'_> {
        self.draft(Work::Kernel(kernel), input).and(input)
    }

    /// Starts a node of the current pass that reads `input` through `fetch`, up to `reach` of its rows away.
    pub fn filter(&mut self, kernel: Kernel, input: Tex, reach: usize) -> Draft<'_> {
        self.draft(Work::Kernel(kernel), input).around(FETCH, input, reach)
    }

    /// Starts a node that draws a user's fragment shader, from any pixels of its inputs.
    pub fn fragment(&mut self, fragment: Fragment, inputs: &[Tex]) -> Draft<'_> {
        inputs
            .iter()
            .fold(self.draft(Work::Fragment(fragment), inputs[0]), |draft, &input| draft.around("", input, ANYWHERE))
    }

    /// Adds a node that only feeds a reduction, whose value later nodes may use.
    pub fn reduce(&mut self, kernel: Kernel, input: Tex, reduction: Reduction) -> Tex {
        self.per_pixel(kernel, input).reduce(reduction)
    }

    /// The reduction that meters for the current pass. The first view to ask decides what is metered, so that both
    /// eyes get one exposure.
    pub fn meter(&mut self, kernel: Kernel, input: Tex, bins: usize) -> Tex {
        let subject =
            Subject { layer: self.branch.layer.clone(), is_flattened: self.branch.destination.flattens_first };
        let id = MeterId { pass: self.pass_name(), subject };
        let reduction = Reduction { purpose: Purpose::Meter(id), bins };
        let known = self.nodes.iter().position(|node| node.reduction.as_ref() == Some(&reduction));
        known.map_or_else(|| self.reduce(kernel, input, reduction), Tex)
    }

    pub(super) fn pass_name(&self) -> String {
        self.label.as_ref().map_or(String::new(), |label| label.name.clone())
    }

    pub fn copy(&mut self, input: Tex) -> Tex {
        self.unchanged(input).add()
    }

    /// Starts a node that passes its input on.
    pub fn unchanged(&mut self, input: Tex) -> Draft<'_> {
        self.per_pixel(Kernel::new(wgsl!("common/copy")), input).channelwise()
    }

    pub(super) fn draft(&mut self, work: Work, like: Tex) -> Draft<'_> {
        let traits = Traits { components: 3, is_as_read: false, ..self[like] };
        let node = Node { label: self.label.clone(), ..Node::new(work, traits) };
        Draft { graph: self, node }
    }

    /// Gives the value for `Traits::foreign`.
    pub fn add_foreign(&mut self, foreign: Foreign) -> usize {
        self.foreign.push(foreign);
        self.foreign.len() - 1
    }

    /// Adds a warning for every frame that is made by this branch.
    pub fn warn(&mut self, message: String) {
        self.branch.warnings.push(message);
    }

    /// How the brightest value of `tex` relates to the source's, as long as no curve has bent it.
    pub(super) fn headroom(&self, tex: Tex) -> Option<Headroom> {
        let lineage =
            std::iter::successors(Some(&self.nodes[tex.0]), |node| Some(&self.nodes[node.reads.first()?.tex.0]));
        let used = lineage.flat_map(|node| &node.reads).filter_map(|read| match &self.nodes[read.tex.0].reduction {
            Some(Reduction { purpose: Purpose::Meter(id), .. }) => Some(id.clone()),
            _ => None,
        });
        Some(Headroom { gain: self[tex].headroom?, meters: used.collect() })
    }

    /// Notes that whatever in `tex` lies above `level` is cut off here.
    pub fn note_clip(&mut self, tex: Tex, level: f64, fate: &'static str) {
        let pass = self.label.as_ref().map(|label| label.name.clone());
        let headroom = self.headroom(tex).map(|headroom| Headroom { gain: headroom.gain / level, ..headroom });
        self.branch.clips.extend(headroom.map(|headroom| Clip { headroom, fate, pass }));
    }
}

impl Index<Tex> for Graph {
    type Output = Traits;

    fn index(&self, tex: Tex) -> &Traits {
        &self.nodes[tex.0].traits
    }
}

/// A node being described. It starts with the traits of its first input.
#[must_use]
pub struct Draft<'g> {
    graph: &'g mut Graph,
    node: Node,
}

impl Draft<'_> {
    /// Also reads `input` at its own pixel.
    pub fn and(mut self, input: Tex) -> Self {
        self.node.reads.push(Read { tex: input, access: Access::Pixel });
        self.node.traits.needs_float_range |= self.graph[input].needs_float_range;
        self
    }

    /// Also reads `input` through the function `name`, up to `reach` of its rows away.
    pub fn around(mut self, name: &str, input: Tex, reach: usize) -> Self {
        self.node.reads.push(Read { tex: input, access: Access::Around { name: name.into(), reach } });
        self
    }

    /// Also uses the value of a reduction, through the function `name`.
    pub fn value(mut self, name: &'static str, reduction: Tex) -> Self {
        self.node.reads.push(Read { tex: reduction, access: Access::Value(name) });
        self
    }

    /// It only moves or averages each channel by itself, so one channel stays one, and data stays what it was.
    pub fn channelwise(self) -> Self {
        let Traits { components, is_as_read, .. } = self.graph[self.node.reads[0].tex];
        self.traits(|traits| (traits.components, traits.is_as_read) = (components, is_as_read))
    }

    /// It counts the pixels in which a user's shader gave NaN or infinity. It must have its size by now.
    pub fn counting_bad_pixels(self) -> Self {
        let window = Rect::at_origin(self.node.traits.size).relative_to(self.node.traits.frame());
        let purpose = Purpose::BadPixels { pass: self.graph.pass_name(), window };
        self.feeding(Reduction { purpose, bins: 1 })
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
        self.bounded().traits(|traits| {
            (traits.color.space, traits.color.display_light) = (space, true);
            traits.content = if space.is_some() { Content::Color } else { traits.content };
        })
    }

    /// Names one of the several nodes of a pass.
    pub fn stage(mut self, stage: impl std::fmt::Display) -> Self {
        self.node.label.iter_mut().for_each(|label| label.name = format!("{}.{stage}", label.name));
        self
    }

    /// Lets per-pixel work before it fuse with its reads.
    pub fn absorbing(mut self) -> Self {
        self.node.absorbs = true;
        self
    }

    /// Its `fetch` reaches as far across as it does down, on a grid with so many half texels to a pixel.
    pub fn square(mut self, half_texels: i32) -> Self {
        let footprint = |read: &Read| match read.access {
            Access::Around { reach, .. } => Some(Footprint { half_texels, reach }),
            _ => None,
        };
        self.node.footprint = self.node.reads.iter().find_map(footprint);
        self
    }

    /// It is too dear to compute twice.
    pub fn costly(mut self) -> Self {
        self.node.costly = true;
        self
    }

    /// It holds so many numbers of its own, each of which needs the range or the precision of a float.
    pub fn floats(self, channels: usize) -> Self {
        self.traits(|traits| {
            (traits.components, traits.opaque, traits.needs_float_range) = (channels.min(3), channels < 4, true)
        })
    }

    /// Its kernel also calls `tally`, for this reduction.
    pub fn feeding(mut self, reduction: Reduction) -> Self {
        self.node.reduction = Some(reduction);
        self
    }

    /// Its readers want only its red.
    pub fn one_channel(self) -> Self {
        self.traits(|traits| (traits.components, traits.opaque) = (1, true))
    }

    /// Lets the kernel call `coverage`, from `coverage.wgsl`.
    pub fn told_of_glow(mut self) -> Self {
        self.node.is_told_of_glow = true;
        self
    }

    /// An engine would not run it, but blend its second input onto its first as that is drawn.
    pub fn blending(mut self) -> Self {
        self.node.is_blend = true;
        self
    }

    /// Makes it a conversion, which belongs to no pass.
    pub fn glue(mut self) -> Self {
        self.node.label = None;
        self
    }

    /// Adds it as a node that makes nothing but a reduction.
    pub fn reduce(mut self, reduction: Reduction) -> Tex {
        self.node.has_pixels = false;
        self.stage("measure").feeding(reduction).add()
    }

    pub fn add(mut self) -> Tex {
        self.node.traits.color.straight &= !self.node.traits.opaque;
        self.graph.nodes.push(self.node);
        Tex(self.graph.nodes.len() - 1)
    }
}
