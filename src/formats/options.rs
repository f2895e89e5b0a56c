//! How to read an image.

use crate::image::{InputAlpha, InputSpace};

/// Which layer of an image to read, and how to take it.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// An EXR layer, by its full name or an unambiguous last part. `None` finds the beauty.
    pub layer: Option<String>,
    /// Overrides the colour space that the file states.
    pub space: Option<InputSpace>,
    /// Overrides what the file says of its alpha.
    pub alpha: Option<InputAlpha>,
    /// Larger images are refused before anything is allocated.
    pub max_pixels: u64,
}

impl ReadOptions {
    /// The default for `max_pixels`.
    pub const MAX_PIXELS: u64 = 1 << 28;
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { layer: None, space: None, alpha: None, max_pixels: Self::MAX_PIXELS }
    }
}
