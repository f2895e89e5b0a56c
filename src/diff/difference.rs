//! How two pictures differ, and whether that is too much.

use serde::Serialize;

/// How two pictures of one size differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Difference {
    /// The reference's layer, if it has layers.
    pub layer: Option<String>,
    /// The mean FLIP of the pictures over black, from 0 to 1. Data that differs has none.
    pub flip: Option<f64>,
    /// The same of their alphas, if either is transparent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha_flip: Option<f64>,
    /// In dB, with a peak of 1. Equal pictures have none.
    pub psnr: Option<f64>,
    /// The largest difference of a channel.
    pub max_error: f64,
    /// The first pixel that has it, in the reference's coordinates.
    pub max_error_at: Option<[i64; 2]>,
    /// How many pixels differ in any channel.
    pub differing_pixels: u64,
    /// What differs that no figure shows, such as where the NaNs are.
    #[serde(skip)]
    pub faults: Vec<String>,
}

/// How much may differ. With no limit, nothing may.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// Of [`Difference::flip`], and of [`Difference::alpha_flip`].
    pub max_flip: Option<f64>,
    /// Of [`Difference::max_error`].
    pub max_error: Option<f64>,
    /// Of [`Difference::psnr`].
    pub min_psnr: Option<f64>,
}

impl Difference {
    pub(super) fn none(layer: Option<String>) -> Self {
        Self { layer, flip: Some(0.0), ..Self::default() }
    }

    /// Why it is too much, if it is.
    pub fn excesses(&self, limits: Limits) -> Vec<String> {
        let Limits { max_flip, max_error, min_psnr } = limits;
        let over = |name: &str, figure: Option<f64>, limit: Option<f64>| {
            figure
                .zip(limit)
                .filter(|(figure, limit)| figure > limit)
                .map(|(_, limit)| format!("{name} is over {limit}"))
        };
        let is_unjudged = self.differing_pixels > 0 && max_error.or(min_psnr).is_none();
        let unjudged = match (max_flip, self.flip) {
            (None, _) => Some("pixels differ"),
            (_, None) => Some("data differs, which FLIP cannot judge; add --max-error, or choose a --layer"),
            _ => None,
        };
        let found = [
            over("FLIP", self.flip, max_flip),
            over("alpha's FLIP", self.alpha_flip, max_flip),
            over("the largest error", Some(self.max_error), max_error),
            min_psnr
                .filter(|&limit| self.psnr.is_some_and(|psnr| psnr < limit))
                .map(|limit| format!("PSNR is under {limit}")),
            unjudged.filter(|_| is_unjudged).map(Into::into),
        ];
        self.faults.iter().cloned().chain(found.into_iter().flatten()).collect()
    }
}
