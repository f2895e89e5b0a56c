//! Images in memory, and the files that they come from and go to.

mod alpha;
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
mod meaning;
mod metadata;
mod orientation;
mod pfm;
mod pixels;
mod png;
mod reader;
mod recognise;
mod repair;
mod sample;
mod source;
mod stamp;
mod tga;
mod tiff;
mod webp;
mod writer;

use std::sync::Arc;

pub use alpha::{Coverage, InputAlpha};
pub use buffer::{Buffer, keep_freed_memory, release_spare};
pub use encode::{Compression, Encode};
pub use exr::{Feed, FeedScratch};
pub use format::FileFormat;
pub use geometry::{Rect, Size};
pub use info::ImageInfo;
pub use metadata::Metadata;
pub use pixels::{Layout, Pixels};
pub use reader::{ImageFile, Outline, ReadOptions};
pub use repair::Survey;
pub use sample::{HALF_MAX, Sample};
use source::Source;
pub use stamp::Stamp;
pub use writer::{Alpha, Encoded, Writer};

use crate::color::{ColorOrigin, ColorSpace, ColorState, ColorTag, Foreign, Mastering};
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
    /// What the numbers are, if `color` has no space.
    pub foreign: Option<Foreign>,
    /// What the file that it was read from says, or what the file that it is made for will.
    pub tag: ColorTag,
    pub color_origin: ColorOrigin,
    /// The digest of the config file that told what the numbers mean, if one did.
    pub config_digest: Option<u128>,
    pub mastering: Option<Mastering>,
    pub metadata: Metadata,
    /// Whether its left edge meets its right, as a lat-long map's does.
    pub wraps: bool,
    /// Whether an EXR's layer has alpha, which the pixels leave out if it is 1 everywhere.
    pub declares_alpha: bool,
    pub coverage: Coverage,
    pub survey: Survey,
    /// The layer that was read, if the file has layers.
    pub layer: Option<String>,
    /// What was less than well in reading it.
    pub warnings: Vec<String>,
    /// Facts that only `info` shows.
    pub details: Vec<(&'static str, String)>,
    /// The EXR that the pixels came from, whose metadata and other layers an EXR output keeps.
    pub exr: Option<exr::Origin>,
}

impl Header {
    /// The header of an untagged file, for which `color` is assumed.
    pub fn new(size: Size, color: ColorState) -> Self {
        let window = Rect::at_origin(size);
        Self {
            data_window: window,
            display_window: window,
            pixel_aspect: 1.0,
            color,
            foreign: None,
            tag: ColorTag::None,
            color_origin: ColorOrigin::Assumed,
            config_digest: None,
            mastering: None,
            metadata: Metadata::default(),
            wraps: false,
            declares_alpha: false,
            coverage: Coverage::Opaque,
            survey: Survey::default(),
            layer: None,
            warnings: Vec::new(),
            details: Vec::new(),
            exr: None,
        }
    }

    /// Notes what the part of the file named `place` says of the numbers, unless an earlier part has spoken.
    fn offer_tag(&mut self, place: &'static str, tag: ColorTag) {
        if self.tag == ColorTag::None && tag != ColorTag::None {
            (self.tag, self.color_origin) = (tag, ColorOrigin::Tag(place));
        }
    }

    /// Notes that only the first of a file's `count` pages or frames was read.
    fn note_first_of(&mut self, count: usize, noun: &str) {
        if count > 1 {
            self.warnings.push(format!(
                "only the first {noun} was read, and {} left; split the file with `oiiotool FILE -sisplit -o:all=1 \
                 part%04d.png`",
                if count == 2 { "1 was".into() } else { format!("{} were", count - 1) }
            ));
        }
    }

    /// The name of what the numbers are taken to be.
    pub fn space_name(&self) -> String {
        let foreign = || self.foreign.as_ref().map_or("data", Foreign::name).into();
        self.color.space.map_or_else(foreign, |space| space.to_string())
    }

    /// Whether it is a picture made for a display, rather than the light of a scene.
    pub fn is_finished(&self) -> bool {
        let is_hdr = self.color.space.is_some_and(|space| space.transfer.is_hdr());
        !is_hdr && (self.color.display_light || self.color.is_encoded())
    }
}

impl Image {
    /// Repairs freshly read pixels, and settles what their alpha means.
    pub(crate) fn new(mut pixels: Pixels, mut header: Header, alpha: Option<InputAlpha>) -> Result<Self> {
        header.survey = repair::repair(&mut pixels, header.data_window);
        header.color.straight = alpha.map_or(header.color.straight, |alpha| alpha == InputAlpha::Straight);
        let found = header.survey.alpha.coverage(header.color.straight, alpha.is_some());
        let is_ignored = alpha == Some(InputAlpha::Ignore);
        header.coverage = if is_ignored { Coverage::Opaque } else { found };
        if is_ignored || found == Coverage::Unused {
            (pixels, header.declares_alpha) = (pixels.cut(Rect::at_origin(pixels.size()), 3)?, false);
        }
        let opaque = matches!(header.coverage, Coverage::Opaque | Coverage::Unused);
        Ok(Self { pixels: Arc::new(pixels), header, opaque })
    }

    /// An image from premultiplied RGBA pixels, row by row from the top.
    pub fn from_rgba(size: Size, pixels: &[[f32; 4]], space: ColorSpace) -> Result<Self> {
        if pixels.is_empty() || pixels.len() as u64 != size.area() {
            return Err(Error::new(format!("{} pixels do not make a picture of {size}", pixels.len())));
        }
        let header = Header { color_origin: ColorOrigin::Given, ..Header::new(size, ColorState::premultiplied(space)) };
        Self::new(Pixels::from_floats(size, 4, pixels.as_flattened())?, header, None)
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
        let pixels = Pixels::from_rows(Layout { channels: 3, ..self.pixels.layout() }, |_, row| row.fill(0))?;
        Ok(Self { pixels: Arc::new(pixels), header: Header { exr: None, ..self.header.clone() }, opaque: true })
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
