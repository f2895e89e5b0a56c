//! Measures how bright frames are.

use rayon::prelude::*;

use crate::image::Image;

/// A trimmed mean of log luminance.
#[derive(Clone, Copy, Debug)]
pub struct Meter {
    pub(super) key: f64,
    pub(super) low: f64,
    pub(super) high: f64,
    /// How many stops above the level the brightest pixels that count may lie, before they raise it.
    pub(super) headroom: f64,
    pub(super) compensation: f64,
    /// How many frames on each side count, if each frame has its own exposure.
    pub(super) smooth: Option<f64>,
}

const BINS: usize = 256;
const BINS_PER_STOP: f32 = 8.0;
/// Stops are summed as whole numbers of this many steps each, so that the order of summing does not matter.
const STEPS_PER_STOP: f32 = 65536.0;
/// How many frames stand for a whole shot.
const SAMPLED_FRAMES: usize = 16;
const MAX_EV: f64 = 32.0;

/// Each bin's count of pixels, and the sum of their log luminance.
type Histogram = Vec<(u64, i64)>;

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

    /// The average level, in stops, of the display window of a linear image. `None` if it is all black.
    /// Unless the image is to be `flattened`, a surface counts at its own brightness, however little it covers.
    pub fn level(&self, image: &Image, flattened: bool) -> Option<f64> {
        let histogram = histogram(image, flattened);
        let total: f64 = histogram.iter().map(|bin| bin.0 as f64).sum();
        let (mut below, mut sum, mut highlights) = (0.0, 0.0, 0.0);
        for &(count, steps) in histogram.iter().filter(|bin| bin.0 > 0) {
            let stops = steps as f64 / f64::from(STEPS_PER_STOP) / count as f64;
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

fn histogram(image: &Image, flattened: bool) -> Histogram {
    let weights = image.header.color.primaries().luminance().map(|weight| weight as f32);
    let frame = image.header.display_window.relative_to(image.header.data_window);
    let within =
        |start: i64, end: i64, side: usize| start.clamp(0, side as i64) as usize..end.clamp(0, side as i64) as usize;
    let add_row = |mut histogram: Histogram, y| {
        let [red, green, blue, alpha] = image.pixels.rgba_lines(y);
        for x in within(frame.x, frame.right(), image.size().width) {
            let luminance = weights[0] * red[x] + weights[1] * green[x] + weights[2] * blue[x];
            if luminance > 0.0 {
                let coverage = if flattened || alpha[x] <= 0.0 { 1.0 } else { alpha[x].min(1.0) };
                let stops = (luminance / coverage).min(f32::MAX).log2();
                let bin = &mut histogram[((stops * BINS_PER_STOP + BINS as f32 / 2.0) as usize).min(BINS - 1)];
                *bin = (bin.0 + 1, bin.1 + (stops * STEPS_PER_STOP) as i64);
            }
        }
        histogram
    };
    let empty = || vec![(0, 0); BINS];
    let rows = within(frame.y, frame.bottom(), image.size().height).into_par_iter();
    rows.fold(empty, add_row).reduce(empty, |a, b| a.into_iter().zip(b).map(|(a, b)| (a.0 + b.0, a.1 + b.1)).collect())
}
