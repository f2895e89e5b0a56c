//! The colour conversions that passes get inserted before them.

use super::builder::{Draft, Graph};
use super::node::Tex;
use crate::color::{ColorSpace, Matrix, Primaries, Transfer};
use crate::named::choices;
use crate::shader::{Kernel, wgsl};

choices! {
    /// The curves of `transfer.wgsl`.
    enum Curve {
        Power = "power",
        Srgb = "srgb",
        Pq = "pq",
        Hlg = "hlg",
    }
}

impl Graph {
    /// `tex` as premultiplied linear light, in the primaries that it has.
    pub fn linear(&mut self, tex: Tex) -> Tex {
        self.convert(tex, ColorSpace::linear(self[tex].primaries()))
    }

    /// `tex` as the output's signal, premultiplied, ready to be filtered.
    pub fn encoded(&mut self, tex: Tex) -> Tex {
        self.convert(tex, self.encoding())
    }

    /// `tex` in the space of a premultiplied `other`, ready to be combined with it.
    pub fn matching(&mut self, tex: Tex, other: Tex) -> Tex {
        self[other].color.space.map_or(tex, |space| self.convert(tex, space))
    }

    /// `tex` in a space, premultiplied. Only the conversions that are needed are inserted, and data gets none.
    pub fn convert(&mut self, tex: Tex, to: ColorSpace) -> Tex {
        if let Some((_, converted)) = self.branch.conversions.iter().find(|(known, _)| *known == (tex, to)) {
            return *converted;
        }
        if self[tex].color.space.is_none() {
            return tex;
        }
        let recoded = self.recoded(tex, to);
        let converted = self.premultiplied(recoded);
        self.branch.conversions.push(((tex, to), converted));
        converted
    }

    /// `tex` in a space, with straight or premultiplied alpha as it came.
    pub fn recoded(&mut self, tex: Tex, to: ColorSpace) -> Tex {
        let Some(from) = self[tex].color.space.filter(|from| *from != to) else { return tex };
        if from.transfer == Transfer::Linear && to.transfer == Transfer::Linear {
            return self.primaries(tex, to.primaries);
        }
        self.through_transfer(tex, |graph, surface| {
            let decoded = graph.transfer(surface, from.transfer, false);
            let converted = graph.primaries(decoded, to.primaries);
            graph.transfer(converted, to.transfer, true)
        })
    }

    /// The light that the largest signal of a curve stands for.
    pub fn peak(&self, transfer: Transfer) -> f64 {
        transfer.peak(self.branch.destination.encode.white_nits)
    }

    fn transfer(&mut self, tex: Tex, transfer: Transfer, encoding: bool) -> Tex {
        let curve = match transfer {
            Transfer::Linear => return tex,
            Transfer::Gamma(_) | Transfer::Bt1886 => Curve::Power,
            Transfer::Srgb => Curve::Srgb,
            Transfer::Pq => Curve::Pq,
            Transfer::Hlg => Curve::Hlg,
        };
        let kernel = Kernel::new(wgsl!("common/transfer"))
            .include(wgsl!("common/srgb"))
            .choice("curve", curve)
            .with("exponent", f64::from(transfer.exponent().unwrap_or(1.0)))
            .with("peak", self.peak(transfer))
            .with("encoding", encoding);
        let space = ColorSpace::new(self[tex].primaries(), if encoding { transfer } else { Transfer::Linear });
        if encoding {
            self.note_clip(tex, self.peak(transfer), "is clipped");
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
        self.per_pixel(Kernel::new(wgsl!("common/matrix")).with("matrix", matrix), tex)
    }

    /// Starts a node that multiplies colour by `gain`.
    pub fn gain(&mut self, tex: Tex, gain: [f64; 3]) -> Draft<'_> {
        /// Below this, a half float's own smallest steps start to show once the gain is undone.
        const LEAST_FOR_HALF: f64 = 1.0 / 256.0;
        let kernel = Kernel::new(wgsl!("common/gain")).with("gain", gain);
        let largest = gain.into_iter().fold(0.0, f64::max);
        self.per_pixel(kernel, tex).traits(|traits| {
            traits.headroom = traits.headroom.map(|old| old * largest);
            traits.needs_float_range |= traits.headroom.is_some() && !(LEAST_FOR_HALF..=1.0).contains(&largest);
        })
    }

    /// Follows a user's kernel with a count of its NaNs and infinities, and their repair.
    pub fn repair_and_count(&mut self, tex: Tex) -> Tex {
        let kernel = Kernel::new(wgsl!("common/count_and_repair")).include(wgsl!("common/bad_pixels"));
        self.per_pixel(kernel, tex).counting_bad_pixels().glue().add()
    }

    /// Follows a kernel that we did not write with the repair of its NaNs and infinities.
    pub fn repair(&mut self, tex: Tex) -> Tex {
        self.per_pixel(Kernel::new(wgsl!("common/repair")), tex).glue().add()
    }
}
