//! Decides which signal an output holds and how it is tagged. A guess is never written as a tag.

use super::branch::OutputTag;
use super::builder::Graph;
use super::node::Tex;
use crate::color::{ColorSpace, ColorTag, Foreign, Mastering, Primaries, Transfer};
use crate::image::{Content, FileFormat};

impl Graph {
    /// The signal that the output holds, which is what passes mean by "encoded". It is sRGB for a linear output.
    pub fn encoding(&self) -> ColorSpace {
        let signal = self.signal();
        if signal.transfer == Transfer::Linear { ColorSpace { transfer: Transfer::Srgb, ..signal } } else { signal }
    }

    /// What `[encode]` asks for, else what the latest view shows, else sRGB.
    pub fn signal(&self) -> ColorSpace {
        let display = self.branch.known.display.unwrap_or(ColorSpace::SRGB);
        let transfer = self.branch.destination.encode.transfer.unwrap_or(display.transfer);
        let usual =
            if transfer.is_hdr() && !display.transfer.is_hdr() { Primaries::REC2020 } else { display.primaries };
        let is_float = matches!(self.branch.destination.file, FileFormat::Exr | FileFormat::Hdr | FileFormat::Pfm);
        ColorSpace::new(self.branch.destination.encode.primaries.filter(|_| !is_float).unwrap_or(usual), transfer)
    }

    /// Makes a view's display the default for the output. `None` is a display whose encoding cannot be told.
    pub fn set_display(&mut self, display: Option<ColorSpace>) {
        (self.branch.known.display, self.branch.known.is_display_untold) = (display, display.is_none());
        self.vouch_for_space();
    }

    /// Notes that a pass has named the space of its result, whatever the source was assumed to be.
    pub fn vouch_for_space(&mut self) {
        self.branch.known.assumed = None;
    }

    pub fn set_mastering(&mut self, mastering: Mastering) {
        self.branch.known.mastering = Some(mastering);
    }

    /// What the numbers of a texture are, if they are known but have no colour space of ours.
    pub fn foreign(&self, tex: Tex) -> Option<&Foreign> {
        self[tex].foreign.filter(|_| self[tex].color.space.is_none()).map(|index| &self.foreign[index])
    }

    /// The tag for the finished output `tex`.
    pub(super) fn output_tag(&mut self, tex: Tex) -> OutputTag {
        let color = self[tex].color;
        let is_asked = self.branch.destination.encode.primaries.is_some()
            || self.branch.destination.encode.transfer.is_some() && color.is_encoded();
        if self.branch.known.is_display_untold && color.space != Some(ColorSpace::SRGB) {
            self.warn(
                "no name tells the encoding of the `ocio` view, so it was converted as if it were sRGB; give its \
                 colour space an interop ID, or write its codes as they are to a PNG"
                    .into(),
            );
        }
        let is_usual = color.space == Some(ColorSpace::LINEAR_REC709) || self[tex].content != Content::Color;
        if self.branch.destination.file == FileFormat::Pfm && !is_usual {
            self.warn("PFM holds no colour tag, so it will be taken for linear Rec.709; write an EXR".into());
        }
        let tag = color.space.map(|space| ColorTag::Space { space, display_light: color.display_light });
        let (tag, reason) = match (tag, self.foreign(tex)) {
            _ if !self.branch.destination.file.holds_text() => (ColorTag::None, "the format holds no tag"),
            (None, Some(foreign)) if self.branch.known.is_made_viewable => (foreign.tag(), "it was made viewable"),
            (None, Some(foreign)) => (foreign.tag(), "the numbers are written as they are"),
            (None, None) => (ColorTag::None, "its colour space is not known"),
            (Some(tag), _) if is_asked => (tag, "[encode]"),
            _ if self.branch.known.is_display_untold => (ColorTag::None, "the view's encoding cannot be told"),
            _ if color.space == self.branch.known.assumed && !color.display_light => {
                (ColorTag::None, "the input's colour space was only assumed")
            }
            (Some(tag), _) if color.space == self.branch.known.display => (tag, "the view's display"),
            (Some(tag), _) if self.branch.destination.file == FileFormat::Exr => (tag, "the primaries of the result"),
            (Some(tag), _) => (tag, "the format's default"),
        };
        let is_hdr = tag.space().is_some_and(|space| space.transfer.is_hdr());
        OutputTag { tag, reason, mastering: self.branch.known.mastering.filter(|_| is_hdr) }
    }
}
