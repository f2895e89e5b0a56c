//! How colour and alpha part around a curve, and how they leave for a file.
//!
//! A curve acts on a surface's own colour, so premultiplied colour is divided by alpha on the way in and multiplied on
//! the way out. That is wrong once light over nothing lies on the matte's edge, where the division would blow it up and
//! leave a dark ring. A branch in which that happens *glows*: its curves act on premultiplied colour as it is, just as
//! they do on the flattened picture. Whether a branch glows is known only when it is whole, so kernels are told last.

use super::branch::Branch;
use super::builder::{Draft, Graph};
use super::node::{Tex, Work};
use crate::color::{ColorSpace, Transfer};
use crate::image::Content;
use crate::pixels::Sample;
use crate::shader::{Kernel, wgsl};

impl Graph {
    /// Runs `curve` on the surface colour of `tex`, converted to `space` if one is given. Alpha stays bit for bit.
    pub fn through_curve(
        &mut self,
        tex: Tex,
        space: Option<ColorSpace>,
        curve: impl FnOnce(&mut Self, Tex) -> Tex,
    ) -> Tex {
        let surface = self.surface(tex);
        let converted = space.map_or(surface, |space| self.recoded(surface, space));
        let curved = curve(self, converted);
        if surface == tex {
            return curved;
        }
        let needs_float_range = self[curved].needs_float_range;
        let draft = self.alpha_node("after_curve", curved).and(tex);
        draft.traits(|traits| (traits.color.straight, traits.needs_float_range) = (false, needs_float_range)).add()
    }

    /// Runs a change of encoding on the surface colour of `tex`.
    pub(super) fn through_transfer(&mut self, tex: Tex, transfer: impl FnOnce(&mut Self, Tex) -> Tex) -> Tex {
        let surface = self.surface(tex);
        let curved = transfer(self, surface);
        if surface == tex {
            return curved;
        }
        self.alpha_node("after_transfer", curved).traits(|traits| traits.color.straight = false).add()
    }

    /// The fourth channel of data is just another number.
    fn is_premultiplied(&self, tex: Tex) -> bool {
        !self[tex].opaque && !self[tex].color.straight && self[tex].content == Content::Color
    }

    fn surface(&mut self, tex: Tex) -> Tex {
        if !self.is_premultiplied(tex) {
            return tex;
        }
        self.alpha_node("before_curve", tex).traits(|traits| traits.color.straight = true).add()
    }

    /// `tex` with its colour multiplied by alpha, if a file has stored the two apart.
    pub fn premultiplied(&mut self, tex: Tex) -> Tex {
        if !self[tex].color.straight {
            return tex;
        }
        self.alpha_node("premultiply", tex).traits(|traits| traits.color.straight = false).add()
    }

    /// `tex` as the signal of `space`, with the straight alpha of a file of `sample`.
    pub(super) fn straightened(&mut self, tex: Tex, space: ColorSpace, sample: Sample) -> Tex {
        let tex = self.recoded(tex, space);
        if !self.is_premultiplied(tex) {
            return tex;
        }
        let step = 1.0 / if sample == Sample::U8 { 255.0 } else { 65535.0 };
        let kernel = self.alpha_kernel("straighten", tex, step);
        self.per_pixel(kernel, tex).glue().told_of_glow().traits(|traits| traits.color.straight = true).add()
    }

    /// `tex` over black. Premultiplied colour already is that, so only alpha has to go.
    pub fn flattened(&mut self, tex: Tex) -> Tex {
        if self[tex].opaque {
            return tex;
        }
        let tex = if self[tex].color.straight { self.linear(tex) } else { tex };
        self.unchanged(tex).glue().traits(|traits| traits.opaque = true).add()
    }

    /// A flat, opaque colour in the size and space of `like`. It is given in that texture's own codes where that is an
    /// SDR signal, and else in sRGB.
    pub fn display_color(&mut self, like: Tex, color: [f64; 3]) -> Tex {
        let space = self[like].color.space;
        let is_sdr_signal = space.is_none_or(|space| space.transfer != Transfer::Linear && !space.transfer.is_hdr());
        let own = if is_sdr_signal { space } else { Some(ColorSpace::SRGB) };
        let draft = self.per_pixel(Kernel::new(wgsl!("common/fill")).with("color", color), like).glue().bounded();
        let filled = draft.traits(|traits| (traits.opaque, traits.color.space) = (true, own)).add();
        space.map_or(filled, |space| self.recoded(filled, space))
    }

    /// Lays a finished `tex` over a [`Self::display_color`].
    pub(super) fn over_background(&mut self, tex: Tex, color: [f64; 3]) -> Tex {
        if self[tex].opaque {
            return tex;
        }
        let (straight, background) = (self[tex].color.straight, self.display_color(tex, color));
        let draft = self.alpha_node(if straight { "lay_over" } else { "add_over" }, tex);
        draft.and(background).traits(|traits| traits.opaque = true).add()
    }

    /// `tex` with an alpha of 0 everywhere.
    pub(super) fn cleared(&mut self, tex: Tex) -> Tex {
        self.alpha_node("clear", tex).traits(|traits| traits.opaque = false).add()
    }

    fn alpha_kernel(&self, entry: &str, tex: Tex, step: f64) -> Kernel {
        let kernel = Kernel::new(wgsl!("common/alpha")).entry(entry);
        kernel.with("encoded", self[tex].color.is_encoded()).with("step", step)
    }

    fn alpha_node(&mut self, entry: &str, tex: Tex) -> Draft<'_> {
        self.per_pixel(self.alpha_kernel(entry, tex, 0.0), tex).glue().told_of_glow()
    }

    /// Notes that the current pass adds light without adding alpha.
    pub fn note_glow(&mut self) {
        self.branch.adds_light = true;
    }

    /// Tells the branch's kernels that asked whether it glows.
    pub(super) fn settle_glow(&mut self) {
        let Branch { adds_light, has_glowing_input, filters, destination, first_node, .. } = self.branch;
        let glows = adds_light || has_glowing_input && filters || destination.flattens_first;
        for index in
            (first_node..self.nodes.len()).filter(|&index| self.nodes[index].is_told_of_glow).collect::<Vec<_>>()
        {
            // It makes no difference to an opaque picture, which branches can therefore share.
            let glows = glows || self[self.nodes[index].reads[0].tex].opaque;
            let Work::Kernel(kernel) = &mut self.nodes[index].work else { unreachable!("only kernels ask") };
            *kernel = kernel.clone().include(wgsl!("common/coverage")).with("glows", glows);
        }
    }
}
