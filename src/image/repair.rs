//! Replaces NaN and infinity, which WGSL leaves undefined and a bloom pyramid would spread over the frame.

use bytemuck::cast_slice;
use fearless_simd::dispatch;
use half::f16;
use rayon::prelude::*;

use super::alpha::AlphaSurvey;
use super::content::Content;
use crate::pixels::{HALF_MAX, Layout, Pixels, Rect, Sample, simd_level};

/// How many repaired pixels are located.
const LOCATED: usize = 16;

/// What a look at every pixel found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    /// Pixels that held NaN or infinity in any channel.
    pub repaired: u64,
    /// Those of them that are no mere +∞, which is a fair depth for the sky.
    pub meaningless: u64,
    /// The first few that were repaired, in the file's coordinates.
    pub repaired_at: Vec<[i64; 2]>,
    /// The largest colour value as stored, after repair.
    pub peak: f32,
    pub alpha: AlphaSurvey,
}

impl Survey {
    pub fn merge(mut self, below: Self) -> Self {
        self.repaired += below.repaired;
        self.meaningless += below.meaningless;
        self.repaired_at.extend(below.repaired_at.into_iter().take(LOCATED - self.repaired_at.len()));
        self.peak = self.peak.max(below.peak);
        self.alpha = self.alpha.merge(below.alpha);
        self
    }
}

/// Turns NaN and −∞ into 0 and +∞ into the largest half, or for data the largest number that the sample holds. `window` is where the pixels lie in their file.
pub fn repair(pixels: &mut Pixels, window: Rect, content: Content) -> Survey {
    let layout = pixels.layout();
    let rows = pixels.rows_mut().enumerate();
    rows.map(|(y, row)| survey_row(layout, row, [window.x, window.y + y as i64], content))
        .reduce(Survey::default, Survey::merge)
}

/// Repairs and surveys one row, which starts at `place` in its file.
pub fn survey_row(layout: Layout, row: &mut [u8], place: [i64; 2], content: Content) -> Survey {
    let (colour, alpha) = row.split_at(layout.channels.min(3) * layout.line_bytes());
    let survey = match (finite_peak(layout.sample, colour), finite_peak(layout.sample, alpha)) {
        (Some(peak), Some(_)) => Survey { peak, ..Survey::default() },
        _ => repair_row(layout, row, place, content),
    };
    Survey { alpha: AlphaSurvey::of_row(layout, row), ..survey }
}

/// The largest value, or `None` if any is not finite. Positive floats order as their bits do.
fn finite_peak(sample: Sample, stored: &[u8]) -> Option<f32> {
    macro_rules! scan {
        ($bits:ty, $infinity:expr) => {{
            let (peak, magnitude) = dispatch!(simd_level(), _simd => cast_slice::<u8, $bits>(stored)
                .iter()
                .fold((0, 0), |(peak, magnitude), &bits| (bits.max(peak), (bits & <$bits>::MAX).max(magnitude))));
            (magnitude < $infinity).then_some(peak)
        }};
    }
    match sample {
        Sample::F16 => scan!(i16, 0x7c00).map(|bits| f16::from_bits(bits as u16).to_f32()),
        Sample::F32 => scan!(i32, 0x7f80_0000).map(|bits| f32::from_bits(bits as u32)),
        Sample::U8 | Sample::U16 => Some(1.0),
    }
}

fn repair_row(layout: Layout, row: &mut [u8], [left, y]: [i64; 2], content: Content) -> Survey {
    let width = layout.size.width;
    let mut values = vec![0.0; width * layout.channels];
    let (mut bad, mut meaningless) = (vec![false; width], vec![false; width]);
    layout.sample.load(row, &mut values);
    for (index, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_finite()) {
        let brightest = match content {
            Content::Color if index >= 3 * width => 1.0,
            // An infinite depth must still lie beyond every finite one.
            Content::Data | Content::Geometry if layout.sample == Sample::F32 => f32::MAX,
            _ => HALF_MAX,
        };
        meaningless[index % width] |= *value != f32::INFINITY;
        *value = if *value == f32::INFINITY { brightest } else { 0.0 };
        bad[index % width] = true;
    }
    layout.sample.store(&values, row);
    let places = || (0..width).filter(|&x| bad[x]).map(|x| [left + x as i64, y]);
    Survey {
        repaired: places().count() as u64,
        meaningless: meaningless.into_iter().map(u64::from).sum(),
        repaired_at: places().take(LOCATED).collect(),
        peak: values[..layout.channels.min(3) * width].iter().copied().fold(0.0, f32::max),
        ..Survey::default()
    }
}
