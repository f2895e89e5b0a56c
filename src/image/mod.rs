//! Images in memory, and the files that they come from and go to.

mod buffer;
mod encode;
mod exr;
mod format;
mod geometry;
mod half_float;
mod hdr;
mod icc;
mod info;
pub mod interleave;
mod jpeg;
mod photo;
mod pixels;
mod png;
mod reader;
mod repair;
mod sample;
mod source;
mod stamp;
mod tiff;
mod whole_file;
mod writer;

use std::sync::Arc;

pub use buffer::{Buffer, keep_freed_memory, release_spare};
pub use encode::{Compression, Encode};
pub use exr::{Feed, FeedScratch};
pub use format::FileFormat;
pub use geometry::{Rect, Size};
pub use info::ImageInfo;
pub use pixels::{Layout, Pixels};
pub use reader::{ImageFile, ReadOptions};
pub use repair::Survey;
pub use sample::{HALF_MAX, Sample};
use source::Source;
pub use source::is_pipe;
pub use stamp::Stamp;
pub use whole_file::{stop_writing, write_whole};
pub use writer::{Alpha, Encoded};

use crate::color::{ColorSpace, ColorState};
use crate::{Error, Result};

#[cfg(target_endian = "big")]
compile_error!("EXR samples, raw video and GPU buffers are little-endian, and are used as they lie in memory");

/// A picture in memory: finite pixels, and what they mean.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) pixels: Arc<Pixels>,
    pub(crate) header: Header,
    /// Whether alpha is missing or 1 everywhere.
    pub(crate) opaque: bool,
}

/// What is known of an image besides its pixels.
#[derive(Clone, Debug)]
pub struct Header {
    /// Where the pixels lie.
    pub data_window: Rect,
    /// What a viewer shows.
    pub display_window: Rect,
    /// A pixel's width over its height.
    pub pixel_aspect: f32,
    pub color: ColorState,
    /// Where the colour space was learnt.
    pub color_origin: &'static str,
    /// Whether an EXR's layer has alpha, which the pixels leave out if it is 1 everywhere.
    pub declares_alpha: bool,
    pub survey: Survey,
    /// The layer that was read, if the file has layers.
    pub layer: Option<String>,
    /// Facts that only `info` shows.
    pub details: Vec<(&'static str, String)>,
    /// The EXR that the pixels came from, whose metadata and other layers an EXR output keeps.
    pub exr: Option<exr::Origin>,
}

impl Header {
    pub fn new(size: Size, color: ColorState, color_origin: &'static str) -> Self {
        let window = Rect::at_origin(size);
        Self {
            data_window: window,
            display_window: window,
            pixel_aspect: 1.0,
            color,
            color_origin,
            declares_alpha: false,
            survey: Survey::default(),
            layer: None,
            details: Vec::new(),
            exr: None,
        }
    }
}

impl Image {
    /// Repairs freshly read pixels.
    pub(crate) fn new(mut pixels: Pixels, header: Header) -> Self {
        let survey = repair::repair(&mut pixels, header.data_window);
        Self { opaque: pixels.is_opaque(), pixels: Arc::new(pixels), header: Header { survey, ..header } }
    }

    /// An image from premultiplied RGBA pixels, row by row from the top.
    pub fn from_rgba(size: Size, pixels: &[[f32; 4]], space: ColorSpace) -> Result<Self> {
        if pixels.is_empty() || pixels.len() as u64 != size.area() {
            return Err(Error::new(format!("{} pixels do not make a picture of {size}", pixels.len())));
        }
        let header = Header::new(size, ColorState::premultiplied(space), "given");
        Ok(Self::new(Pixels::from_floats(size, 4, pixels.as_flattened())?, header))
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
