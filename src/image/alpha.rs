//! What an input's alpha channel holds, and what is made of it.

use std::str::FromStr;

use fearless_simd::dispatch;

use super::content::Content;
use crate::pixels::{Layout, simd_level};
use crate::{Error, Result, text};

/// How to take an input's alpha, whatever its format says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputAlpha {
    /// Colour has been multiplied by alpha, as in an EXR.
    Premultiplied,
    /// Colour is stored apart from alpha, as in a PNG.
    Straight,
    /// The picture is opaque.
    Ignore,
}

impl FromStr for InputAlpha {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let names = [("premultiplied", Self::Premultiplied), ("straight", Self::Straight), ("ignore", Self::Ignore)];
        text::choose("kind of alpha", name, &names)
    }
}

/// What a plan needs to know of an input's alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Alpha is missing, ignored or 1 everywhere.
    Opaque,
    /// Alpha is 0 everywhere under a picture, which is therefore taken as opaque.
    Unused,
    /// All light belongs to surfaces that alpha covers.
    Matte,
    /// There is also light where alpha is 0, such as fire.
    Glow,
}

impl Coverage {
    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Opaque | Self::Unused)
    }
}

/// Light over nothing that is fainter than this is what a denoiser or a lossy codec leaves behind.
const FAINTEST_GLOW: f32 = 1.0 / 256.0;

/// The least and the greatest of some values.
type Range = [f32; 2];

const NO_VALUES: Range = [f32::INFINITY, f32::NEG_INFINITY];

fn union(a: Range, b: Range) -> Range {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// What a look at every pixel's alpha found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlphaSurvey {
    pub alpha: Range,
    /// The colour values of the pixels whose alpha is 0 or less.
    uncovered: Range,
}

impl Default for AlphaSurvey {
    fn default() -> Self {
        Self { alpha: NO_VALUES, uncovered: NO_VALUES }
    }
}

impl AlphaSurvey {
    /// Surveys one row of finite samples.
    pub fn of_row(layout: Layout, row: &[u8]) -> Self {
        /// So many samples are widened at a time.
        const RUN: usize = 256;
        let (line_bytes, run_bytes) = (layout.line_bytes(), RUN * layout.sample.bytes());
        if layout.channels < 4 || layout.sample.is_all_ones(&row[3 * line_bytes..]) {
            return Self { alpha: [1.0; 2], ..Self::default() };
        }
        let (mut survey, mut alpha, mut color) = (Self::default(), [0.0; RUN], [0.0; RUN]);
        for start in (0..line_bytes).step_by(run_bytes) {
            let bytes = run_bytes.min(line_bytes - start);
            let run = |channel: usize| &row[channel * line_bytes + start..][..bytes];
            let count = bytes / layout.sample.bytes();
            let (alpha, color) = (&mut alpha[..count], &mut color[..count]);
            layout.sample.load(run(3), alpha);
            let range = range_where(alpha, alpha, f32::MAX);
            survey.alpha = union(survey.alpha, range);
            for channel in (0..3).filter(|_| range[0] <= 0.0) {
                layout.sample.load(run(channel), color);
                survey.uncovered = union(survey.uncovered, range_where(color, alpha, 0.0));
            }
        }
        survey
    }

    pub fn merge(self, other: Self) -> Self {
        Self { alpha: union(self.alpha, other.alpha), uncovered: union(self.uncovered, other.uncovered) }
    }

    /// `is_stated` says that the user has named the kind of alpha, which is then never taken as unused.
    pub fn coverage(self, content: Content, straight: bool, is_stated: bool) -> Coverage {
        // Painting programs leave white under the transparent pixels of an empty picture.
        let is_empty = self.uncovered[1] <= 0.0 || straight && self.uncovered == [1.0; 2];
        match self.alpha {
            [1.0, 1.0] => Coverage::Opaque,
            // The fourth channel of data is just another number.
            _ if content != Content::Color => Coverage::Matte,
            [0.0, 0.0] if !is_empty && !is_stated => Coverage::Unused,
            _ if !straight && self.uncovered[1] > FAINTEST_GLOW => Coverage::Glow,
            _ => Coverage::Matte,
        }
    }
}

/// The range of those `values` whose alpha is at most `limit`. There must be one.
fn range_where(values: &[f32], alpha: &[f32], limit: f32) -> Range {
    // Integers that order as the floats do, because only a search among integers vectorises. This is its own inverse.
    let ordered = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
    let (least, greatest) = dispatch!(simd_level(), _simd => {
        values.iter().zip(alpha).fold((i32::MAX, i32::MIN), |(least, greatest), (value, &alpha)| {
            let (key, counts) = (ordered(value.to_bits().cast_signed()), alpha <= limit);
            (least.min(if counts { key } else { i32::MAX }), greatest.max(if counts { key } else { i32::MIN }))
        })
    });
    [least, greatest].map(|key| f32::from_bits(ordered(key).cast_unsigned()))
}
