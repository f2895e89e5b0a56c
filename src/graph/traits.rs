//! What is known of a texture before it is made.

use crate::color::{ColorState, Primaries};
use crate::image::Content;
use crate::pixels::{Rect, Size};

/// What is known of a node's result.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub size: Size,
    /// The display window, in this texture's pixels.
    pub frame_origin: [f64; 2],
    pub frame_size: [f64; 2],
    pub pixel_aspect: f32,
    pub content: Content,
    /// How many of red, green and blue it has of its own. One reads as grey, and the third of a pair is 0.
    pub components: usize,
    /// Whether its values are an input's own, at most moved or averaged, rather than levels that a pass has set.
    pub is_as_read: bool,
    pub color: ColorState,
    /// Which of the graph's foreign spaces it is in, where `color` has no space.
    pub foreign: Option<usize>,
    /// Whether it was made by halving, so that its texels lie on an exact 2:1 grid that may overhang the picture.
    pub is_pyramid_level: bool,
    /// Whether alpha is 1 everywhere, in which case nothing computes or stores it.
    pub opaque: bool,
    /// Its brightest value over the source's, leaving metered exposure aside, as long as no curve has bent it.
    pub headroom: Option<f64>,
    /// Whether the values may lie outside what a half float holds.
    pub needs_float_range: bool,
}

impl Traits {
    pub fn frame_centre(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.frame_origin[axis] + self.frame_size[axis] / 2.0)
    }

    /// How many channels differ from pixel to pixel.
    pub fn channels(&self) -> usize {
        if self.opaque { self.components } else { 4 }
    }

    /// The display window in whole pixels, measured from the texture's corner.
    pub fn frame(&self) -> Rect {
        let [x, y] = self.frame_origin.map(|corner| corner.round() as i64);
        Rect { x, y, size: self.frame_size.map(|side| side.round().max(1.0) as usize).into() }
    }

    pub fn primaries(&self) -> Primaries {
        self.color.primaries()
    }
}
