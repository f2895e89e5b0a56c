//! What a plan depends on of an input image.

use super::format::Format;
use crate::color::{ColorOrigin, ColorSpace, ColorState, Foreign};
use crate::image::{Content, Coverage, Header};
use crate::pixels::{Rect, Sample, Size};

/// All that planning needs to know of an input image. Frames that agree in this share a plan.
#[derive(Clone, Debug, PartialEq)]
pub struct InputSpec {
    pub size: Size,
    /// The display window, measured from the corner of the pixels.
    pub frame: Rect,
    pub pixel_aspect: f32,
    pub sample: Sample,
    pub format: Format,
    pub content: Content,
    pub components: usize,
    pub color: ColorState,
    pub foreign: Option<Foreign>,
    /// Whether nothing told the colour space.
    pub is_assumed: bool,
    pub coverage: Coverage,
    /// Whether it is a picture made for a display, rather than the light of a scene.
    pub is_finished: bool,
    /// Whether its file has alpha, even if that is 1 everywhere.
    pub declares_alpha: bool,
    /// Whether its left edge meets its right, as a lat-long map's does.
    pub wraps: bool,
}

impl InputSpec {
    /// For an image of this header and sample type that is read over `window`, if its alpha holds `coverage`.
    pub fn new(header: &Header, sample: Sample, coverage: Coverage, window: Rect) -> Self {
        let channels = if coverage.is_opaque() { header.components } else { 4 };
        Self {
            size: window.size,
            frame: header.display_window.relative_to(window),
            pixel_aspect: header.pixel_aspect,
            sample,
            format: Format::holding(sample, channels),
            content: header.content,
            components: header.components,
            color: header.color,
            foreign: header.foreign.clone(),
            is_assumed: header.color_origin == ColorOrigin::Assumed,
            coverage,
            is_finished: header.is_finished(),
            declares_alpha: header.declares_alpha,
            wraps: header.wraps,
        }
    }

    /// An opaque render of a size and format.
    pub fn assumed(size: Size, format: Format) -> Self {
        let sample = format.sample();
        let color =
            ColorState::premultiplied(if sample.is_float() { ColorSpace::LINEAR_REC709 } else { ColorSpace::SRGB });
        Self { format, ..Self::new(&Header::new(size, color), sample, Coverage::Opaque, Rect::at_origin(size)) }
    }

    /// A depth buffer of a size.
    pub fn assumed_depth(size: Size) -> Self {
        let header = Header { content: Content::Geometry, ..Header::of_data(size, 1) };
        Self::new(&header, Sample::F32, Coverage::Opaque, Rect::at_origin(size))
    }
}

/// A small image that a pass draws anew for each frame, with no new plan. Its red and green are bytes of data.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    pub pass: String,
    pub size: Size,
    /// How many pixels across and down the pass's own unit is.
    pub scale: [f32; 2],
}
