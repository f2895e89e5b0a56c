//! An image in memory.

use std::sync::Arc;

use super::alpha::{Coverage, InputAlpha};
use super::content::Content;
use super::header::Header;
use super::repair::repair;
use crate::color::{ColorOrigin, ColorSpace, ColorState};
use crate::pixels::{Layout, Pixels, Pool, Rect, Sample, Size};
use crate::{Error, Result};

/// A picture in memory: finite pixels, and what they mean.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) pixels: Arc<Pixels>,
    pub(crate) header: Header,
    /// Whether alpha is missing or 1 everywhere.
    pub(crate) opaque: bool,
}

impl Image {
    /// Repairs freshly read pixels, and settles what their alpha means.
    pub(crate) fn new(mut pixels: Pixels, mut header: Header, alpha: Option<InputAlpha>) -> Result<Self> {
        header.survey = repair(&mut pixels, header.data_window, header.content);
        Self::surveyed(pixels, header, alpha)
    }

    /// The same, for pixels that have been repaired and whose survey is in the header.
    pub(crate) fn surveyed(mut pixels: Pixels, mut header: Header, alpha: Option<InputAlpha>) -> Result<Self> {
        let is_ignored = alpha == Some(InputAlpha::Ignore);
        let straight = alpha.map_or(header.color.straight, |alpha| alpha == InputAlpha::Straight);
        header.color.straight = straight && header.content == Content::Color;
        let found = header.survey.alpha.coverage(header.content, straight, alpha.is_some());
        header.coverage = if is_ignored { Coverage::Opaque } else { found };
        if is_ignored || found == Coverage::Unused {
            (pixels, header.declares_alpha) = (pixels.cut(Rect::at_origin(pixels.size()), header.components)?, false);
        }
        header.declares_alpha |= pixels.layout().channels == 4;
        let opaque = header.coverage.is_opaque();
        Ok(Self { pixels: Arc::new(pixels), header, opaque })
    }

    /// An image of measurements, such as depth or normals, with one to four values for each pixel.
    pub fn from_data<const CHANNELS: usize>(size: Size, pixels: &[[f32; CHANNELS]]) -> Result<Self> {
        const { assert!(CHANNELS >= 1 && CHANNELS <= 4) };
        Self::from_floats(Header::of_data(size, CHANNELS.min(3)), CHANNELS, pixels.as_flattened())
    }

    /// An image of one channel of data, in pixels that are known to be finite.
    pub(crate) fn of_values(pixels: Arc<Pixels>) -> Self {
        Self { header: Header::of_data(pixels.size(), 1), pixels, opaque: true }
    }

    fn from_floats(header: Header, channels: usize, values: &[f32]) -> Result<Self> {
        let (size, count) = (header.data_window.size, values.len() / channels);
        if count == 0 || count as u64 != size.area() {
            return Err(Error::new(format!("{count} pixels do not make a picture of {size}")));
        }
        let layout = Layout { size, channels, sample: Sample::F32 };
        let pixels = Pixels::from_interleaved(&Pool::default(), layout, bytemuck::cast_slice(values), channels)?;
        Self::new(pixels, Header { color_origin: ColorOrigin::Given, ..header }, None)
    }

    /// An image from premultiplied RGBA pixels, row by row from the top.
    pub fn from_rgba(size: Size, pixels: &[[f32; 4]], space: ColorSpace) -> Result<Self> {
        Self::from_floats(Header::new(size, ColorState::premultiplied(space)), 4, pixels.as_flattened())
    }

    /// The size of the stored pixels, which for an EXR is its data window.
    pub fn size(&self) -> Size {
        self.pixels.size()
    }

    /// The pixels as stored, row by row from the top, with integers scaled to span 0 to 1.
    pub fn to_rgba(&self) -> Vec<[f32; 4]> {
        let mut rgba = Vec::with_capacity(self.size().area() as usize);
        for [red, green, blue, alpha] in (0..self.size().height).map(|y| self.pixels.rgba_lines(y)) {
            rgba.extend((0..self.size().width).map(|x| [red[x], green[x], blue[x], alpha[x]]));
        }
        rgba
    }

    /// Whether it has an alpha channel, if only an opaque one.
    pub(crate) fn has_alpha(&self) -> bool {
        self.pixels.layout().channels == 4 || self.header.declares_alpha
    }

    /// An opaque black picture of the same size and colour space.
    pub(crate) fn blackened(&self) -> Result<Self> {
        let pixels =
            Pixels::from_rows(self.pixels.pool(), Layout { channels: 3, ..self.pixels.layout() }, |_, row| {
                row.fill(0)
            })?;
        Ok(Self {
            pixels: Arc::new(pixels),
            header: Header { provenance: None, components: 3, ..self.header.clone() },
            opaque: true,
        })
    }

    /// The smallest window that holds `window` and every pixel that is not black and, if there is alpha, clear.
    pub(crate) fn window_around(&self, window: Rect) -> Rect {
        let (whole, layout) = (self.header.data_window, self.pixels.layout());
        if window == whole {
            return window;
        }
        let lines = (0..layout.size.height).flat_map(|y| (0..layout.channels).map(move |channel| (y, channel)));
        let lit = lines.filter_map(|(y, channel)| {
            let line = self.pixels.line(y, channel);
            let [first, last] = [line.iter().position(|&byte| byte != 0)?, line.iter().rposition(|&byte| byte != 0)?]
                .map(|byte| byte / layout.sample.bytes());
            Some(Rect { x: whole.x + first as i64, y: whole.y + y as i64, size: Size::new(last + 1 - first, 1) })
        });
        lit.fold(window, Rect::union)
    }

    /// The same picture over another data window, cropped or padded with zeros.
    pub(crate) fn rewindowed(&self, window: Rect) -> Result<Self> {
        let old = self.header.data_window;
        if window == old {
            return Ok(self.clone());
        }
        let has_clear_border = self.has_alpha() && old.union(window) != old;
        let channels = if has_clear_border { 4 } else { self.pixels.layout().channels };
        let pixels = self.pixels.cut(window.relative_to(old), channels)?;
        Ok(Self {
            opaque: pixels.is_opaque(),
            pixels: Arc::new(pixels),
            header: Header { data_window: window, ..self.header.clone() },
        })
    }
}
