//! Declared formats, and the last conversions on the way to a file.

use super::{Format, Graph, OutputTag, Tex, Work};
use crate::Result;
use crate::color::{ColorSpace, ColorState, Primaries, Transfer};
use crate::image::{FileFormat, Sample};
use crate::shader::Kernel;

/// The texture that leaves the device, and the samples that the file wants of it.
#[derive(Clone, Debug)]
pub struct Output {
    pub tex: Tex,
    pub sample: Sample,
    pub color: ColorState,
    pub tag: OutputTag,
}

impl Graph {
    /// Makes a pass's result a real texture of a declared format.
    pub fn store(&mut self, tex: Tex, format: Format) -> Tex {
        let stored = self.quantised(tex, format, false);
        self.nodes[stored.0].format = Some(format);
        stored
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
        if matches!(self.nodes[tex.0].work, Work::Fragment(_)) && format.channels() == 4 {
            self.nodes[tex.0].format = Some(format);
            return tex;
        }
        let kernel = Kernel::new(include_str!("../../shaders/common/quantise.wgsl"))
            .include(include_str!("../../shaders/common/small_float.wgsl"))
            .with("format", format as i32);
        let name = self.nodes[tex.0].name.clone();
        let quantised = self
            .per_pixel(kernel, tex)
            .glue()
            .traits(|traits| traits.needs_float_range &= format.sample() == Sample::F32)
            .add();
        self.nodes[quantised.0].name = name;
        quantised
    }

    /// Ends the graph at a texture of a declared format, as an engine would, with no file in mind.
    pub fn present(&mut self, tex: Tex, format: Format) -> Output {
        let tex = self.store(tex, format);
        self.settle_glow();
        Output { tex, sample: format.sample(), color: self[tex].color, tag: self.output_tag(tex) }
    }

    /// Ends the graph with what the file takes. `declared` is the format of the last pass, if it has one.
    pub fn deliver(&mut self, mut tex: Tex, declared: Option<Format>) -> Result<Output> {
        let Work::Input(source_sample) = self.nodes[0].work else { unreachable!("the source comes first") };
        let signal = self.signal();
        let sample = self.file.sample(self.encode.depth, source_sample, signal.transfer.is_hdr())?;
        // Where the declared format can carry the file's samples, the encoding folds into the last pass.
        let carrier = declared.filter(|format| format.holds(sample));
        tex = match (declared, carrier) {
            (_, Some(format)) => self.quantised(tex, format, !self.encode.flattens(self.file)),
            (Some(format), None) => self.store(tex, format),
            (None, None) => tex,
        };

        if self.encode.flattens(self.file) {
            tex = self.flattened(tex);
        }
        if sample.is_float() {
            let usual = if self.file == FileFormat::Exr { self[tex].primaries() } else { Primaries::REC709 };
            tex = self.convert(tex, ColorSpace::linear(self.encode.primaries.unwrap_or(usual)));
            tex = self.premultiplied(tex);
        } else {
            tex = self.straightened(tex, signal, sample);
            if signal.transfer == Transfer::Linear {
                self.note_clip(tex, 1.0, "is clipped");
            }
        }
        if let Some(color) = self.encode.background {
            tex = self.over_background(tex, color);
        }
        if self.encode.dither && sample == Sample::U8 {
            let kernel = Kernel::new(include_str!("../../shaders/common/dither.wgsl"))
                .include(include_str!("../../shaders/common/noise.wgsl"));
            tex = self.per_pixel(kernel, tex).glue().add();
        }
        if self.has_unused_alpha && self.file == FileFormat::Exr && self.encode.keeps_alpha(self.file) {
            tex = self.cleared(tex);
        }

        let node = &self.nodes[tex.0];
        let format = carrier.unwrap_or(Format::holding(sample));
        let is_ready = match node.work {
            Work::Input(stored) => stored == sample,
            // Floats from a user's shader must first be repaired; integers saturate.
            Work::Fragment(_) => format == Format::Rgba8Unorm && node.format.is_none_or(|own| own == format),
            Work::Kernel(_) => node.format.is_none(),
        };
        if !is_ready {
            tex = self.copy(tex);
        }
        self.nodes[tex.0].format = Some(format);
        self.settle_glow();
        Ok(Output {
            tex,
            sample,
            color: ColorState { straight: !sample.is_float(), ..self[tex].color },
            tag: self.output_tag(tex),
        })
    }
}
