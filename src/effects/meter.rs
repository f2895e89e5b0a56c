//! Measures how bright frames are.

use crate::graph::{Bin, Graph, Tex};
use crate::shader::{Kernel, wgsl};

/// A trimmed mean of log luminance.
#[derive(Clone, Copy, Debug)]
pub struct Meter {
    pub key: f64,
    pub low: f64,
    pub high: f64,
    /// How many stops above the level the brightest pixels that count may lie, before they raise it.
    pub headroom: f64,
    pub compensation: f64,
    /// How many frames on each side count, if each frame has its own exposure.
    pub smooth: Option<f64>,
}

pub const BINS: usize = 256;
const BINS_PER_STOP: f64 = 8.0;
/// Stops are summed as whole numbers of this many steps each, so that the order of summing does not matter.
const STEPS_PER_STOP: f64 = 65536.0;
/// How many frames stand for a whole shot.
const SAMPLED_FRAMES: usize = 16;
const MAX_EV: f64 = 32.0;

impl Meter {
    /// The frames of a shot of `len` that decide the exposure of the one at `index`, and their weights.
    pub fn sample(&self, index: usize, len: usize) -> Vec<(usize, f64)> {
        match self.smooth {
            Some(reach) => {
                let near = index.saturating_sub(reach.ceil() as usize)..len.min(index + reach.ceil() as usize + 1);
                near.map(|other| (other, reach + 1.0 - other.abs_diff(index) as f64)).collect()
            }
            None if len <= SAMPLED_FRAMES => (0..len).map(|frame| (frame, 1.0)).collect(),
            None => (0..SAMPLED_FRAMES).map(|step| (step * (len - 1) / (SAMPLED_FRAMES - 1), 1.0)).collect(),
        }
    }

    /// The average level, in stops, of what [`histogram`] found. `None` if the picture is all black.
    pub fn level(&self, bins: &[Bin]) -> Option<f64> {
        let total: f64 = bins.iter().map(|bin| bin.count as f64).sum();
        let (mut below, mut sum, mut highlights) = (0.0, 0.0, 0.0);
        for &Bin { count, sum: steps, .. } in bins.iter().filter(|bin| bin.count > 0) {
            let stops = steps as f64 / STEPS_PER_STOP / count as f64;
            let kept = (below + count as f64).min(self.high * total) - f64::max(below, self.low * total);
            sum += kept.max(0.0) * stops;
            highlights = if below < self.high * total { stops } else { highlights };
            below += count as f64;
        }
        (total > 0.0).then(|| f64::max(sum / ((self.high - self.low) * total), highlights - self.headroom))
    }

    /// The exposure for weighted levels. It is rounded so that the number in the report pins it exactly.
    pub fn ev(&self, levels: impl IntoIterator<Item = (f64, f64)>) -> f64 {
        let (sum, weights) = levels
            .into_iter()
            .fold((0.0, 0.0), |(sum, weights), (level, weight)| (sum + level * weight, weights + weight));
        let metered = if weights > 0.0 { (self.key.log2() - sum / weights).clamp(-MAX_EV, MAX_EV) } else { 0.0 };
        ((metered + self.compensation) * 1000.0).round() / 1000.0 + 0.0
    }
}

/// The kernel that sorts linear light into [`BINS`] bins.
pub fn histogram(graph: &Graph, light: Tex) -> Kernel {
    let traits = &graph[light];
    let frame = traits.frame();
    Kernel::new(wgsl!("effects/meter"))
        .with("luminance", traits.primaries().luminance())
        .with("start", [frame.x as i32, frame.y as i32])
        .with("end", [frame.right() as i32, frame.bottom() as i32])
        .with("bins", BINS as i32)
        .with("bins_per_stop", BINS_PER_STOP)
        .with("steps_per_stop", STEPS_PER_STOP)
}
