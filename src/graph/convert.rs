//! The colour conversions that passes get inserted before them.

use super::{Draft, Graph, Headroom, Tex};
use crate::color::{ColorSpace, Matrix, Primaries, Transfer};
use crate::shader::Kernel;

impl Graph {
    /// `tex` as premultiplied linear light, in the primaries that it has.
    pub fn linear(&mut self, tex: Tex) -> Tex {
        self.convert(tex, ColorSpace::linear(self[tex].primaries()), false)
    }

    /// `tex` as the output's signal, premultiplied, ready to be filtered.
    pub fn encoded(&mut self, tex: Tex) -> Tex {
        self.convert(tex, self.encoding(), false)
    }

    /// `tex` with straight alpha, ready for a curve.
    pub fn straight(&mut self, tex: Tex, space: ColorSpace) -> Tex {
        self.convert(tex, space, true)
    }

    /// `tex` in the same state as `other`, ready to be combined with it.
    pub fn matching(&mut self, tex: Tex, other: Tex) -> Tex {
        let color = self[other].color;
        color.space.map_or(tex, |space| self.convert(tex, space, color.straight))
    }

    /// Inserts only the conversions that are needed. Data passes through as it is.
    pub fn convert(&mut self, tex: Tex, to: ColorSpace, straight: bool) -> Tex {
        let request = (tex, to, straight && !self[tex].opaque);
        if let Some((_, converted)) = self.conversions.iter().find(|(known, _)| *known == request) {
            return *converted;
        }
        let Some(from) = self[tex].color.space else { return tex };
        let mut converted = tex;
        if from != to {
            converted = self.transfer(converted, from.transfer, false);
            converted = self.primaries(converted, to.primaries);
            converted = self.transfer(converted, to.transfer, true);
        }
        converted = self.alpha(converted, straight);
        self.conversions.push((request, converted));
        converted
    }

    /// Multiplies colour by alpha, or undoes that.
    pub fn alpha(&mut self, tex: Tex, straight: bool) -> Tex {
        if self[tex].opaque || self[tex].color.straight == straight {
            return tex;
        }
        let source = match straight {
            true => include_str!("../../shaders/common/unpremultiply.wgsl"),
            false => include_str!("../../shaders/common/premultiply.wgsl"),
        };
        self.per_pixel(Kernel::new(source), tex).glue().traits(|traits| traits.color.straight = straight).add()
    }

    fn transfer(&mut self, tex: Tex, transfer: Transfer, encoding: bool) -> Tex {
        let curve = match transfer {
            Transfer::Linear => return tex,
            Transfer::Gamma(_) | Transfer::Bt1886 => 0,
            Transfer::Srgb => 1,
            Transfer::Pq => 2,
            Transfer::Hlg => 3,
        };
        let kernel = Kernel::new(include_str!("../../shaders/common/transfer.wgsl"))
            .with("curve", curve)
            .with("exponent", f64::from(transfer.exponent().unwrap_or(1.0)))
            .with("encoding", encoding);
        let space = ColorSpace::new(self[tex].primaries(), if encoding { transfer } else { Transfer::Linear });
        let tex = self.alpha(tex, true);
        if encoding {
            self.note_clip(tex, transfer.peak().into(), "is clipped");
        }
        let draft = self.per_pixel(kernel, tex).glue().traits(|traits| traits.color.space = Some(space));
        if encoding { draft.bounded().add() } else { draft.add() }
    }

    fn primaries(&mut self, tex: Tex, to: Primaries) -> Tex {
        let from = self[tex].primaries();
        if from == to {
            return tex;
        }
        self.matrix(tex, from.to(to)).glue().traits(|traits| traits.color.space = Some(ColorSpace::linear(to))).add()
    }

    /// Starts a node that multiplies colour by a matrix.
    pub fn matrix(&mut self, tex: Tex, matrix: Matrix) -> Draft<'_> {
        self.per_pixel(Kernel::new(include_str!("../../shaders/common/matrix.wgsl")).with("matrix", matrix), tex)
    }

    /// Starts a node that multiplies colour by `gain`, and by the frame's metered exposure if asked.
    pub fn gain(&mut self, tex: Tex, gain: [f64; 3], metered: bool) -> Draft<'_> {
        /// Below this, a half float's own smallest steps start to show once the gain is undone.
        const LEAST_FOR_HALF: f64 = 1.0 / 256.0;
        let kernel =
            Kernel::new(include_str!("../../shaders/common/gain.wgsl")).with("gain", gain).with("metered", metered);
        let largest = gain.into_iter().fold(0.0, f64::max);
        self.per_pixel(kernel, tex).traits(|traits| {
            traits.headroom =
                traits.headroom.map(|old| Headroom { gain: old.gain * largest, metered: old.metered || metered });
            traits.needs_float_range |=
                traits.headroom.is_some() && (metered || !(LEAST_FOR_HALF..=1.0).contains(&largest));
        })
    }

    /// Follows a kernel that we did not write with the repair of its NaNs and infinities.
    pub fn repair(&mut self, tex: Tex) -> Tex {
        self.per_pixel(Kernel::new(include_str!("../../shaders/common/repair.wgsl")), tex).glue().add()
    }
}
