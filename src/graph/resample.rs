//! Brings a texture to the size of the pass that reads it.

use super::{Graph, Tex};
use crate::image::Size;
use crate::shader::Kernel;

impl Graph {
    pub fn resampled(&mut self, tex: Tex, size: Size) -> Tex {
        let from = self[tex].size;
        if from == size {
            return tex;
        }
        let ratio = pyramid_ratio(from, size)
            .unwrap_or([from.width as f64 / size.width as f64, from.height as f64 / size.height as f64]);
        // Reducing by a whole number covers whole pixels; anything else straddles one more.
        let taps = ratio.map(|ratio| ratio.ceil() as i32 + i32::from(ratio.fract() != 0.0));
        let kernel =
            Kernel::new(include_str!("../../shaders/common/resample.wgsl")).with("ratio", ratio).with("taps", taps);
        let tex = self.linear(tex);
        self.filter(kernel, tex, 2 * taps[1] as usize).size(size).glue().add()
    }
}

/// The exact power of two between two levels of a pyramid, whose sizes have been rounded up.
fn pyramid_ratio(from: Size, to: Size) -> Option<[f64; 2]> {
    let halvings = |large: Size, small: Size| {
        std::iter::successors(Some(large), |size| Some(size.halved())).take(32).position(|size| size == small)
    };
    let exponent = halvings(from, to).map(|down| down as i32).or_else(|| halvings(to, from).map(|up| -(up as i32)))?;
    Some([2f64.powi(exponent); 2])
}
