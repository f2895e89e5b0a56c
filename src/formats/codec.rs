//! The one interface that every file format has.

use std::path::Path;
use std::sync::Arc;

use super::encoded::{Encoded, Piece};
use super::options::ReadOptions;
use super::source::Source;
use super::stamp::Stamp;
use crate::color::{ColorSpace, ColorState};
use crate::files::write_whole;
use crate::image::{Encode, Feed, FileFormat, Header, Image, InputSpace};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels, Sample, Size};
use crate::{Error, Result};

pub const CONVERT: &str = "convert it first: oiiotool FILE -o converted.exr";
pub const DAMAGED: &str = "the file is damaged: render or copy it again";

/// Deflate turns one byte into at most this many, so a shorter stream cannot hold its pixels.
pub const MAX_DEFLATE_RATIO: u64 = 1032;

/// How a format is read.
pub trait Reader: Sync {
    fn name(&self) -> &'static str;

    /// Whether a file that starts with these bytes is of this format.
    fn recognises(&self, start: &[u8]) -> bool;

    /// What the headers say of the layer that [`Self::read`] would give.
    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline>;

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)>;

    /// The layers that can be asked for by name, if the format has any.
    fn layers(&self, _: &Arc<Source>) -> Result<Option<Vec<LayerName>>> {
        Ok(None)
    }

    /// The file's named attributes, as text.
    fn attributes(&self, _: &Arc<Source>) -> Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }

    /// One feed for outlines of the same [`Outline::feed`].
    fn feed(&self, _: &[&Outline]) -> Result<Box<dyn Feed>> {
        unreachable!("a format that offers no feed is asked for none")
    }
}

/// How a format is written.
pub trait Encoder: Sync {
    fn encode(&self, writing: &Writing) -> Result<Encoded>;

    /// Writes the file so that it appears whole or not at all, making missing folders.
    fn save(&self, writing: &Writing, path: &Path) -> Result<()> {
        save_encoded(self, writing, path)
    }

    /// The memory that writing pixels of this layout takes, for an image that came with this header.
    fn need(&self, layout: Layout, _: &Header, _: &Encode) -> Need {
        Need { shared: layout.bytes(), per_thread: 1 << 20 }
    }
}

/// Encodes a whole file in memory, and then writes it.
pub fn save_encoded(encoder: &(impl Encoder + ?Sized), writing: &Writing, path: &Path) -> Result<()> {
    let mut encoded = encoder.encode(writing).map_err(|error| error.in_file(path))?;
    write_whole(path, |file| encoded.write_to(file))
}

#[derive(Clone, Debug)]
pub struct LayerName {
    pub name: String,
    /// The name without its view, which the views of one layer share.
    pub stem: String,
    /// Its view, unless that is the default one or the file has none.
    pub view: Option<String>,
}

/// What is known of an image before it is decoded.
#[derive(Clone, Debug)]
pub struct Outline {
    pub layout: Layout,
    pub header: Header,
    /// The memory that decoding takes, besides the pixels.
    pub decoding: Need,
    /// Set if the outline is exact and the layer can be decoded by bands. Layers of one file that have the same number
    /// are decoded together.
    pub feed: Option<usize>,
}

impl Outline {
    /// For a format of which only the size is known beforehand, and whose largest sample is `widest`.
    pub fn guessed(source: &Source, size: Size, widest: Sample, options: &ReadOptions) -> Result<Self> {
        let layout = Layout { size: size.within(options.max_pixels)?, channels: 4, sample: widest };
        let usual = if widest.is_float() { ColorSpace::LINEAR_REC709 } else { ColorSpace::SRGB };
        let space = options.space.and_then(InputSpace::color).unwrap_or(usual);
        // A decoder may hold the file, and a second copy of the pixels, which is of floats if a profile is applied.
        let decoding = Need::shared(source.len()) + Need::shared(Layout { sample: Sample::F32, ..layout }.bytes());
        Ok(Self { layout, header: Header::new(size, ColorState::premultiplied(space)), decoding, feed: None })
    }
}

/// An image that is already in the colour space and sample type that its format takes, and how to write it.
#[derive(Clone, Copy)]
pub struct Writing<'a> {
    pub image: &'a Image,
    /// The same picture for the other eye, in a format that holds several views, or for a JPEG its HDR rendition.
    pub other_views: &'a [Image],
    pub format: FileFormat,
    pub settings: &'a Encode,
    /// Whether a format that can hold alpha gets it even for an opaque image.
    pub forces_alpha: bool,
    /// The frames in a second, for a movie.
    pub fps: f64,
    pub stamp: Stamp,
}

impl Writing<'_> {
    /// How many channels the file gets.
    pub fn channels(&self) -> usize {
        if self.format.is_movie() {
            return 3 + usize::from(self.settings.keeps_alpha(self.format));
        }
        let is_wanted = self.forces_alpha || !self.image.opaque || self.format == FileFormat::RawRgba;
        3 + usize::from(is_wanted && self.format.has_alpha())
    }

    /// Refuses a picture that is too wide or too tall for the format.
    pub fn check_sides(&self, longest: usize) -> Result<()> {
        let (size, format) = (self.image.size(), self.format.name());
        if size.width.max(size.height) > longest {
            return Err(Error::new(format!("{size} is too large for {format}, which ends at {longest} pixels a side"))
                .hint("write a PNG, or add a `resize` pass"));
        }
        Ok(())
    }

    /// A file of these pieces, the first of which holds the stamp with its checksum still blank.
    pub fn sealed(&self, mut pieces: Vec<Piece>) -> Encoded {
        self.stamp.seal(&mut pieces);
        Encoded::Pieces(pieces)
    }
}
