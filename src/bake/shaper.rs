//! The 1D table that spreads scene light evenly over a lattice: logarithmic, but for a straight toe at black.

use super::oven::Oven;
use crate::Result;

/// As many as DaVinci Resolve reads. They are evenly spaced in light, so fewer would blur the shadows.
const ENTRIES: usize = 1 << 16;
/// The light below which the curve is about straight.
const TOE: f64 = 0.004;
/// The shaper ends at a power of two among these: the lowest past which no colour changes.
const TOP_STOPS: std::ops::RangeInclusive<i32> = 4..=8;
/// A quarter of an 8-bit code.
const NO_CHANGE: f32 = 0.001;

pub struct Shaper {
    pub brightest: f64,
    shares: Vec<f64>,
}

impl Shaper {
    pub fn fitted(oven: &Oven) -> Result<Self> {
        let tinted = |light: f32| {
            [[1.0; 3], [1.0, 0.5, 0.25], [0.25, 1.0, 0.5], [0.5, 0.25, 1.0]].map(|tint| tint.map(|share| share * light))
        };
        let mut brightest = 0.0;
        for stop in TOP_STOPS {
            brightest = f64::from(stop).exp2();
            let brighter = tinted(4.0 * brightest as f32);
            let held = brighter.map(|color| color.map(|light| light.min(brightest as f32)));
            let (brighter, held) = (oven.run(&brighter)?.into_flattened(), oven.run(&held)?.into_flattened());
            if brighter
                .into_iter()
                .zip(held)
                .all(|(brighter, held)| (brighter.min(1.0) - held.min(1.0)).abs() < NO_CHANGE)
            {
                break;
            }
        }
        let share =
            |entry: usize| (brightest / TOE * entry as f64 / (ENTRIES - 1) as f64).ln_1p() / (brightest / TOE).ln_1p();
        Ok(Self { brightest, shares: (0..ENTRIES).map(share).collect() })
    }

    /// The light that a reader turns into this share of the lattice, as it interpolates between the entries.
    pub fn light_at(&self, share: f64) -> f64 {
        let above = self.shares.partition_point(|&own| own < share).clamp(1, ENTRIES - 1);
        let between = (share - self.shares[above - 1]) / (self.shares[above] - self.shares[above - 1]);
        self.brightest * ((above - 1) as f64 + between) / (ENTRIES - 1) as f64
    }

    /// The lines that declare it, with its formula for those who would rather compute it.
    pub fn keywords(&self) -> String {
        let brightest = self.brightest;
        format!(
            "# The shaper is log(1 + x / {TOE}) / log(1 + {brightest} / {TOE}).\nLUT_1D_SIZE {ENTRIES}\nLUT_1D_INPUT_RANGE 0 {brightest}\n"
        )
    }

    pub fn entries(&self) -> String {
        self.shares.iter().map(|share| format!("{share:.7} {share:.7} {share:.7}\n")).collect()
    }
}
