//! Brings a texture to the size of the pass that reads it.

use super::builder::{Draft, Graph};
use super::node::Tex;
use crate::pixels::Size;
use crate::shader::{ANYWHERE, Kernel, wgsl};

/// A larger reduction goes in stages, so that no pixel has thousands of taps.
const LARGEST_RATIO: usize = 16;
/// A 2:1 grid that overhangs the picture by no more than this share is as good as a true fit.
const SLIGHT_OVERHANG: f64 = 0.01;

impl Graph {
    /// `tex` at another size, as linear light if that differs from its own.
    pub fn resampled(&mut self, tex: Tex, size: Size) -> Tex {
        if self[tex].size == size {
            return tex;
        }
        let tex = self.linear(tex);
        self.stretched(tex, size)
    }

    /// The values of `tex` at another size: bilinear when enlarging, and an area average when reducing.
    pub fn stretched(&mut self, tex: Tex, size: Size) -> Tex {
        let (from, to) = (self[tex].size.sides(), size.sides());
        if from == to {
            return tex;
        }
        let exact = [0, 1].map(|axis| from[axis] as f64 / to[axis] as f64);
        if self[tex].content.forbids_averaging() {
            return self.nearest(tex, size, [0.0; 2], exact).glue().add();
        }
        if exact.iter().any(|&ratio| ratio > LARGEST_RATIO as f64) {
            // A whole number of this stage's pixels make one of the last, so the average stays exact.
            let stage = [0, 1].map(|axis| to[axis] * from[axis].div_ceil(to[axis] * LARGEST_RATIO));
            let ratio = [0, 1].map(|axis| from[axis] as f64 / stage[axis] as f64);
            let stage = self.area_average(tex, stage.into(), ratio).stage("reduce").add();
            return self.stretched(stage, size);
        }
        let fits = |ratio: &f64| exact.iter().all(|exact| (ratio / exact - 1.0).abs() <= SLIGHT_OVERHANG);
        let ratio = pyramid_ratio(self[tex].size, size).filter(|ratio| self[tex].is_pyramid_level || fits(ratio));
        self.area_average(tex, size, ratio.map_or(exact, |ratio| [ratio; 2])).glue().add()
    }

    /// Starts a node that takes the nearest pixel of `tex`, starting at `origin` and stepping by `ratio`.
    pub fn nearest(&mut self, tex: Tex, size: Size, origin: [f64; 2], ratio: [f64; 2]) -> Draft<'_> {
        let kernel = Kernel::new(wgsl!("common/nearest")).with("origin", origin).with("ratio", ratio);
        self.filter(kernel, tex, ANYWHERE).channelwise().size(size)
    }

    /// `ratio` is how many pixels of `tex` make one of the result.
    fn area_average(&mut self, tex: Tex, size: Size, ratio: [f64; 2]) -> Draft<'_> {
        // Reducing by a whole number covers whole pixels; anything else straddles one more.
        let taps = ratio.map(|ratio| ratio.ceil() as i32 + i32::from(ratio.fract() != 0.0));
        let kernel = Kernel::new(wgsl!("common/resample")).with("ratio", ratio).with("taps", taps);
        let draft = self.filter(kernel, tex, 2 * taps[1] as usize).channelwise().size(size);
        if ratio.iter().all(|&ratio| ratio >= 2.0) { draft.absorbing() } else { draft }
    }
}

/// The exact power of two between two levels of a pyramid, whose sizes have been rounded up.
fn pyramid_ratio(from: Size, to: Size) -> Option<f64> {
    let halvings = |large: Size, small: Size| {
        std::iter::successors(Some(large), |size| Some(size.halved())).take(32).position(|size| size == small)
    };
    let exponent = halvings(from, to).map(|down| down as i32).or_else(|| halvings(to, from).map(|up| -(up as i32)))?;
    Some(2f64.powi(exponent))
}
