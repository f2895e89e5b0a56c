//! What is known of an image besides its pixels.

use std::any::Any;
use std::sync::Arc;

use super::alpha::Coverage;
use super::content::Content;
use super::metadata::Metadata;
use super::repair::Survey;
use crate::color::{ColorOrigin, ColorSpace, ColorState, ColorTag, Foreign, Mastering};
use crate::pixels::{Rect, Size};

/// Where an image lies, what its numbers mean, and what reading it found.
#[derive(Clone, Debug)]
pub struct Header {
    /// Where the pixels lie.
    pub data_window: Rect,
    /// What a viewer shows.
    pub display_window: Rect,
    /// A pixel's width over its height.
    pub pixel_aspect: f32,
    pub content: Content,
    /// How many of red, green and blue it has of its own. One reads as grey.
    pub components: usize,
    pub color: ColorState,
    /// What the numbers are, if `color` has no space.
    pub foreign: Option<Foreign>,
    /// What the file that it was read from says, or what the file that it is made for will.
    pub tag: ColorTag,
    pub color_origin: ColorOrigin,
    /// The digest of the config file that told what the numbers mean, if one did.
    pub config_digest: Option<u128>,
    /// For a matte, a hash of its IDs, which may have come from a file beside the image.
    pub matte_digest: Option<u128>,
    pub mastering: Option<Mastering>,
    pub metadata: Metadata,
    /// Whether its left edge meets its right, as a lat-long map's does.
    pub wraps: bool,
    /// Whether the file has alpha, which the pixels may leave out if it is 1 everywhere.
    pub declares_alpha: bool,
    pub coverage: Coverage,
    pub survey: Survey,
    /// The layer that was read, if the file has layers.
    pub layer: Option<String>,
    /// What was less than well in reading it.
    pub warnings: Vec<String>,
    /// Facts that only `info` shows.
    pub details: Vec<(&'static str, String)>,
    /// The layered file that the pixels came from, whose metadata and other layers an output of that format keeps.
    pub provenance: Option<Provenance>,
}

/// Where in a layered file an image came from, and what has become of it since.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// The format's own record of the file and the layer.
    pub place: Arc<dyn Any + Send + Sync>,
    /// What the numbers were taken to be, and so what those of the other layers of light are.
    pub meaning: (Option<ColorSpace>, Option<Foreign>),
    /// The tag of an output for which the file's own tags still hold. There is none if they were overruled.
    pub tag: Option<ColorTag>,
    /// Whether the image is known to hold just what was read.
    pub is_untouched: bool,
}

impl Header {
    /// The header of an untagged file, for which `color` is assumed.
    pub fn new(size: Size, color: ColorState) -> Self {
        let window = Rect::at_origin(size);
        Self {
            data_window: window,
            display_window: window,
            pixel_aspect: 1.0,
            content: Content::Color,
            components: 3,
            color,
            foreign: None,
            tag: ColorTag::None,
            color_origin: ColorOrigin::Assumed,
            config_digest: None,
            matte_digest: None,
            mastering: None,
            metadata: Metadata::default(),
            wraps: false,
            declares_alpha: false,
            coverage: Coverage::Opaque,
            survey: Survey::default(),
            layer: None,
            warnings: Vec::new(),
            details: Vec::new(),
            provenance: None,
        }
    }

    /// The header of measurements, with so many values for each pixel.
    pub fn of_data(size: Size, components: usize) -> Self {
        Self { content: Content::Data, components, foreign: Some(Foreign::Data), ..Self::new(size, ColorState::DATA) }
    }

    /// Notes what the part of the file named `place` says of the numbers, unless an earlier part has spoken.
    pub fn offer_tag(&mut self, place: &'static str, tag: ColorTag) {
        if self.tag == ColorTag::None && tag != ColorTag::None {
            (self.tag, self.color_origin) = (tag, ColorOrigin::Tag(place));
        }
    }

    /// Notes that only the first of a file's `count` pages or frames was read.
    pub fn note_first_of(&mut self, count: usize, noun: &str) {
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

    /// Whether it is a picture made for a display, or data, rather than the light of a scene.
    pub fn is_finished(&self) -> bool {
        let is_hdr = self.color.space.is_some_and(|space| space.transfer.is_hdr());
        self.content != Content::Color || !is_hdr && (self.color.display_light || self.color.is_encoded())
    }
}
