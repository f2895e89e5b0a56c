//! Decides which signal an output holds and how it is tagged. A guess is never written as a tag.

use super::{Graph, Tex};
use crate::color::{ColorSpace, ColorTag, Foreign, Mastering, Primaries, Transfer};
use crate::image::FileFormat;

/// What the inputs and passes so far have told of the output's colours.
#[derive(Default)]
pub(super) struct Knowledge {
    /// The display of the latest OpenColorIO view.
    display: Option<ColorSpace>,
    /// Whether that view's encoding could not be told, so that sRGB stands in for it.
    is_display_untold: bool,
    /// The space that the source was assumed to be in, until a pass vouches for one.
    pub assumed: Option<ColorSpace>,
    mastering: Option<Mastering>,
    foreign: Vec<Foreign>,
}

/// How an output is tagged, and why.
#[derive(Clone, Debug)]
pub struct OutputTag {
    pub tag: ColorTag,
    pub reason: &'static str,
    pub mastering: Option<Mastering>,
}

impl Graph {
    /// The signal that the output holds, which is what passes mean by "encoded". It is sRGB for a linear output.
    pub fn encoding(&self) -> ColorSpace {
        let signal = self.signal();
        if signal.transfer == Transfer::Linear { ColorSpace { transfer: Transfer::Srgb, ..signal } } else { signal }
    }

    /// What `[encode]` asks for, else what the latest view shows, else sRGB.
    pub(super) fn signal(&self) -> ColorSpace {
        let display = self.known.display.unwrap_or(ColorSpace::SRGB);
        let transfer = self.encode.transfer.unwrap_or(display.transfer);
        let usual =
            if transfer.is_hdr() && !display.transfer.is_hdr() { Primaries::REC2020 } else { display.primaries };
        let is_float = matches!(self.file, FileFormat::Exr | FileFormat::Hdr | FileFormat::Pfm);
        ColorSpace::new(self.encode.primaries.filter(|_| !is_float).unwrap_or(usual), transfer)
    }

    /// Makes a view's display the default for the output. `None` is a display whose encoding cannot be told.
    pub fn set_display(&mut self, display: Option<ColorSpace>) {
        (self.known.display, self.known.is_display_untold) = (display, display.is_none());
        self.vouch_for_space();
    }

    /// Notes that a pass has named the space of its result, whatever the source was assumed to be.
    pub fn vouch_for_space(&mut self) {
        self.known.assumed = None;
    }

    pub fn set_mastering(&mut self, mastering: Mastering) {
        self.known.mastering = Some(mastering);
    }

    /// Gives the value for `Traits::foreign`.
    pub fn add_foreign(&mut self, foreign: Foreign) -> usize {
        self.known.foreign.push(foreign);
        self.known.foreign.len() - 1
    }

    /// What the numbers of a texture are, if they are known but have no colour space of ours.
    pub fn foreign(&self, tex: Tex) -> Option<&Foreign> {
        self[tex].foreign.filter(|_| self[tex].color.space.is_none()).map(|index| &self.known.foreign[index])
    }

    /// The tag for the finished output `tex`.
    pub(super) fn output_tag(&mut self, tex: Tex) -> OutputTag {
        let color = self[tex].color;
        let is_asked = self.encode.primaries.is_some() || self.encode.transfer.is_some() && color.is_encoded();
        if self.known.is_display_untold && color.space != Some(ColorSpace::SRGB) {
            self.warn(
                "no name tells the encoding of the `ocio` view, so it was converted as if it were sRGB; give its \
                 colour space an interop ID, or write its codes as they are to a PNG"
                    .into(),
            );
        }
        let tag = color.space.map(|space| ColorTag::Space { space, display_light: color.display_light });
        let (tag, reason) = match (tag, self.foreign(tex)) {
            _ if !self.file.holds_text() => (ColorTag::None, "the format holds no tag"),
            (None, Some(foreign)) => (foreign.tag(), "the numbers are written as they are"),
            (None, None) => (ColorTag::None, "its colour space is not known"),
            (Some(tag), _) if is_asked => (tag, "[encode]"),
            _ if self.known.is_display_untold => (ColorTag::None, "the view's encoding cannot be told"),
            _ if color.space == self.known.assumed && !color.display_light => {
                (ColorTag::None, "the input's colour space was only assumed")
            }
            (Some(tag), _) if color.space == self.known.display => (tag, "the view's display"),
            (Some(tag), _) if self.file == FileFormat::Exr => (tag, "the primaries of the result"),
            (Some(tag), _) => (tag, "the format's default"),
        };
        let is_hdr = tag.space().is_some_and(|space| space.transfer.is_hdr());
        OutputTag { tag, reason, mastering: self.known.mastering.filter(|_| is_hdr) }
    }
}
