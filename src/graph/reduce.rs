//! Reductions: all the pixels of a texture, summed up in a few bins.

use crate::pixels::Rect;

/// A kernel calls `tally` at most once for a pixel, to put a value in one of the bins. A negative bin is none.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pub purpose: Purpose,
    pub bins: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// A histogram of luminance. Its value is the factor that the picture is exposed by.
    Meter(MeterId),
    /// Its value is the least and the greatest of its one bin.
    Extremes,
    /// Its value is the mean of its one bin, or 0 if that is empty.
    Mean,
    /// The host wants its bins, by this name, whether or not a sink depends on it. Its value is as for `Extremes`.
    Figure(&'static str),
    /// The pixels in which a user's shader gave NaN or infinity, in a texture that lies over `window`.
    BadPixels { pass: String, window: Rect },
}

/// One metering pass, on one of the pictures that the chain is run on.
#[derive(Clone, Debug, PartialEq)]
pub struct MeterId {
    pub pass: String,
    pub subject: Subject,
}

/// What a branch's meters look at.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub layer: Option<String>,
    /// A picture that lies over black is metered as one with no alpha.
    pub is_flattened: bool,
}

impl Reduction {
    pub fn figure(name: &'static str, bins: usize) -> Self {
        Self { purpose: Purpose::Figure(name), bins }
    }

    pub fn is_figure(&self) -> bool {
        matches!(self.purpose, Purpose::Figure(_))
    }

    pub fn name(&self) -> String {
        match &self.purpose {
            Purpose::Meter(MeterId { pass, .. }) => format!("{pass}.histogram"),
            Purpose::Extremes => "extremes".into(),
            Purpose::Mean => "mean".into(),
            Purpose::Figure(name) => (*name).into(),
            Purpose::BadPixels { pass, .. } => format!("{pass}.bad_pixels"),
        }
    }
}

/// What fell into one bin. Nothing in it depends on the order of the pixels, so threads, devices and shards agree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub count: u64,
    /// Of the values, each rounded to a whole number within ±2³⁰.
    pub sum: i64,
    pub least: f32,
    pub greatest: f32,
    /// The index of the first pixel, counted along the rows.
    pub first: u32,
}

impl Bin {
    pub const EMPTY: Self =
        Self { count: 0, sum: 0, least: f32::INFINITY, greatest: f32::NEG_INFINITY, first: u32::MAX };

    #[inline(always)]
    pub fn of(value: f32, pixel: u32) -> Self {
        const LARGEST: f32 = (1 << 30) as f32;
        let sum = (value.round_ties_even().clamp(-LARGEST, LARGEST) as i32).into();
        Self { count: 1, sum, least: value, greatest: value, first: pixel }
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.least = if other.least < self.least { other.least } else { self.least };
        self.greatest = if other.greatest > self.greatest { other.greatest } else { self.greatest };
        self.first = self.first.min(other.first);
    }
}
