//! Declared formats, and the last conversions on the way to a file.

use super::Format;
use super::branch::{Delivery, Destination};
use super::builder::Graph;
use super::node::{Tex, Work};
use crate::Result;
use crate::color::{ColorSpace, Primaries, Transfer};
use crate::image::{Content, Coverage, FileFormat};
use crate::pixels::{Rect, Sample};
use crate::shader::{Kernel, wgsl};

impl Graph {
    /// Makes a pass's result a real texture of a declared format.
    pub fn store(&mut self, tex: Tex, format: Format) -> Tex {
        let stored = self.quantised(tex, format, false);
        self.nodes[stored.0].format = Some(format);
        stored
    }

    /// Makes a texture inside an effect one of the format that its pass has declared, if it has. Its space stays.
    pub fn inner(&mut self, tex: Tex) -> Tex {
        let Some(format) = self.pass_format else { return tex };
        let stored = self.store(tex, format);
        self.matching(stored, tex)
    }

    /// An integer format holds encoded values: premultiplied as in an engine, or `straight` as in the file.
    fn quantised(&mut self, mut tex: Tex, format: Format, straight: bool) -> Tex {
        if format.channels() < 4 {
            tex = self.flattened(tex);
        }
        if !format.sample().is_float() {
            let space = self[tex].color.space.filter(|_| self[tex].color.is_encoded()).unwrap_or(self.encoding());
            tex = if straight { self.straightened(tex, space, format.sample()) } else { self.recoded(tex, space) };
        }
        if format == Format::Rgba8UnormSrgb {
            tex = self.linear(tex);
        }
        if matches!(self.nodes[tex.0].work, Work::Fragment(_)) && format.channels() == 4 && !format.is_emulated() {
            self.nodes[tex.0].format = Some(format);
            return tex;
        }
        let kernel = Kernel::new(wgsl!("common/quantise"))
            .include(wgsl!("common/small_float"))
            .include(wgsl!("common/srgb"))
            .choice("format", format);
        let name = self.nodes[tex.0].name.clone();
        let quantised = self
            .per_pixel(kernel, tex)
            .glue()
            .traits(|traits| traits.needs_float_range &= format.sample() == Sample::F32)
            .add();
        self.nodes[quantised.0].name = name;
        quantised
    }

    /// Ends the branch at a texture of a declared format, as an engine would, with no file in mind.
    pub fn present(&mut self, tex: Tex, format: Format) {
        let tex = self.store(tex, format);
        self.branch.needs_floats = format.sample() == Sample::F32;
        self.hand_over(tex, format.sample());
    }

    /// Gives the branch's sink what its file takes. `declared` is the format of the last pass, if it has one.
    pub fn deliver(&mut self, tex: Tex, declared: Option<Format>) -> Result<()> {
        let Destination { file, encode, .. } = self.branch.destination;
        let source_sample = self.inputs[self.branch.source.0].sample;
        let sample = file.sample(encode.depth, source_sample, self.signal().transfer.is_hdr())?;
        // A half would turn an ID into another.
        let sample =
            if self[tex].content == Content::Id && sample == Sample::F16 { source_sample.max(sample) } else { sample };
        self.branch.needs_floats = matches!(sample, Sample::U16 | Sample::F32);
        // Where the declared format can carry the file's samples, the encoding fuses with the last pass.
        let carrier = declared.filter(|format| format.holds(sample));
        let tex = match (declared, carrier) {
            (_, Some(format)) => self.quantised(tex, format, !encode.flattens(file)),
            (Some(format), None) => self.store(tex, format),
            (None, None) => tex,
        };
        let mut tex = self.encoded_for_file(tex, sample);
        let frame = self[tex].frame();
        if file != FileFormat::Exr && frame != Rect::at_origin(self[tex].size) {
            let whole = self.stored_for_sink(tex, None, sample);
            tex = self.cropped(whole, frame).glue().add();
        }
        let tex = self.stored_for_sink(tex, carrier, sample);
        self.hand_over(tex, sample);
        Ok(())
    }

    /// Gives another sink a texture from the middle of the branch, as linear floats. The branch goes on as before.
    pub fn dump(&mut self, tex: Tex, destination: Destination) {
        let own = std::mem::replace(&mut self.branch.destination, destination);
        let (clips, warnings) = (std::mem::take(&mut self.branch.clips), std::mem::take(&mut self.branch.warnings));
        let linear = self.linear(tex);
        let stored = self.stored_for_sink(linear, None, Sample::F32);
        self.hand_over(stored, Sample::F32);
        (self.branch.destination, self.branch.clips, self.branch.warnings) = (own, clips, warnings);
    }

    /// Settles what could not be known until the branch was whole.
    pub fn end_branch(&mut self) {
        self.settle_glow();
        let needs_floats = self.branch.needs_floats;
        // A node whose precision is fixed is left as it is, so that branches can still share it.
        let open = self.nodes[self.branch.first_node..].iter_mut().filter(|node| !node.has_fixed_precision());
        open.for_each(|node| node.traits.needs_float_range |= needs_floats);
    }

    /// `tex` in the colour space of the branch's file, with the kind of alpha that the file holds.
    fn encoded_for_file(&mut self, mut tex: Tex, sample: Sample) -> Tex {
        let (Destination { file, encode, .. }, signal) = (self.branch.destination, self.signal());
        let source = &self.inputs[self.branch.source.0];
        let (has_unused_alpha, is_from_floats) = (source.coverage == Coverage::Unused, source.sample.is_float());
        // A chain that sets the levels of data, or asks for a linear signal, has said how it is to be shown.
        let is_unscaled =
            !matches!(self[tex].content, Content::Color | Content::Mask) && self[tex].is_as_read && is_from_floats;
        if is_unscaled && !sample.is_float() && encode.transfer != Some(Transfer::Linear) {
            tex = self.viewable(tex);
        }
        if encode.flattens(file) {
            tex = self.flattened(tex);
        }
        if sample.is_float() {
            let usual = if file == FileFormat::Exr { self[tex].primaries() } else { Primaries::REC709 };
            tex = self.convert(tex, ColorSpace::linear(encode.primaries.unwrap_or(usual)));
            tex = self.premultiplied(tex);
        } else {
            tex = self.straightened(tex, signal, sample);
            if signal.transfer == Transfer::Linear {
                self.note_clip(tex, 1.0, "is clipped");
            }
        }
        if let Some(color) = encode.background {
            tex = self.over_background(tex, color);
        }
        if encode.dither && sample == Sample::U8 {
            tex = self.per_pixel(Kernel::new(wgsl!("common/dither")).include(wgsl!("common/noise")), tex).glue().add();
        }
        match file {
            FileFormat::Exr if has_unused_alpha && encode.keeps_alpha(file) => self.cleared(tex),
            FileFormat::Exr => tex,
            // Only EXR has files of one or two channels.
            _ if self[tex].channels() < 3 => self.unchanged(tex).glue().traits(|traits| traits.components = 3).add(),
            _ => tex,
        }
    }

    /// `tex` as a texture that a sink can take. It is a node of its own, so that other branches can share those before.
    fn stored_for_sink(&mut self, mut tex: Tex, carrier: Option<Format>, sample: Sample) -> Tex {
        let (node, format) = (&self.nodes[tex.0], carrier.unwrap_or(Format::holding(sample, self[tex].channels())));
        match node.work {
            Work::Input(stored) if stored == sample => return tex,
            // Floats from a user's shader must first be repaired, but integers saturate.
            Work::Fragment(_) if format == Format::Rgba8Unorm && node.format.is_none_or(|own| own == format) => {}
            _ => tex = self.copy(tex),
        }
        (self.nodes[tex.0].format, self.nodes[tex.0].sink_sample) = (Some(format), Some(sample));
        tex
    }

    fn hand_over(&mut self, tex: Tex, sample: Sample) {
        let mut traits = self[tex];
        traits.color.straight = !sample.is_float();
        let tag = self.output_tag(tex);
        self.deliveries.push(Delivery {
            sink: self.branch.destination.sink,
            tex,
            source: self.branch.source.0,
            traits,
            foreign: self.foreign(tex).cloned(),
            tag,
            headroom: self.headroom(tex),
            may_spread: self.branch.filters || self.branch.takes_others,
            clips: self.branch.clips.clone(),
            warnings: self.branch.warnings.clone(),
        });
    }
}
