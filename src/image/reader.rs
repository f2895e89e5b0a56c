//! Opens a file of any format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::recognise::{InputFormat, PROBE_BYTES};
use super::{
    Header, Image, InputAlpha, Layout, Pixels, Sample, Size, Source, exr, hdr, jpeg, meaning, pfm, png, tga, tiff, webp,
};
use crate::color::{ColorSpace, ColorState, Config};
use crate::error::contain;
use crate::memory::Need;
use crate::{Error, ErrorKind, Result};

pub(super) const CONVERT: &str = "convert it first: oiiotool FILE -o converted.exr";
pub(super) const DAMAGED: &str = "the file is damaged: render or copy it again";

/// Deflate turns one byte into at most this many, so a shorter stream cannot hold its pixels.
pub(super) const MAX_DEFLATE_RATIO: u64 = 1032;

/// How to read an image.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// An EXR layer, by its full name or an unambiguous last part. `None` finds the beauty.
    pub layer: Option<String>,
    /// Overrides the colour space that the file states.
    pub space: Option<ColorSpace>,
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

/// What is known of an image before it is decoded. For any format but EXR, only the size is certain.
pub struct Outline {
    pub layout: Layout,
    pub header: Header,
    /// The memory that decoding takes, besides the pixels.
    pub decoding: Need,
}

/// A format that holds one picture.
struct Codec {
    size: fn(&Source) -> Result<Size>,
    read: fn(&Source, &ReadOptions) -> Result<(Pixels, Header)>,
    /// The largest type of sample that it stores.
    widest: Sample,
}

impl InputFormat {
    /// `None` for EXR, which holds layers.
    fn codec(self) -> Option<Codec> {
        Some(match self {
            Self::Exr => return None,
            Self::Hdr => Codec { size: hdr::size, read: hdr::read, widest: Sample::F32 },
            Self::Png => Codec { size: png::size, read: png::read, widest: Sample::U16 },
            Self::Jpeg => Codec { size: jpeg::size, read: jpeg::read, widest: Sample::U8 },
            Self::Tiff => Codec { size: tiff::size, read: tiff::read, widest: Sample::F32 },
            Self::WebP => Codec { size: webp::size, read: webp::read, widest: Sample::U8 },
            Self::Pfm => Codec { size: pfm::size, read: pfm::read, widest: Sample::F32 },
            Self::Tga => Codec { size: tga::size, read: tga::read, widest: Sample::U8 },
        })
    }
}

/// An open image file, from which any layer can be decoded.
#[derive(Debug)]
pub struct ImageFile {
    path: PathBuf,
    pub(super) format: InputFormat,
    source: Arc<Source>,
}

impl ImageFile {
    /// Opens a file and knows its format by its content. `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let source = Source::open(path)?;
            let format = InputFormat::recognise(&source.start(PROBE_BYTES)?)?;
            Ok(Self { path: path.into(), format, source: Arc::new(source) })
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    /// Decodes one layer.
    pub fn read(&self, options: &ReadOptions) -> Result<Image> {
        self.read_for(options, None)
    }

    /// Decodes one layer for a chain that uses an OpenColorIO config, which has a say in what the numbers mean.
    pub(crate) fn read_for(&self, options: &ReadOptions, config: Option<&Arc<Config>>) -> Result<Image> {
        let source = &self.source;
        let read = || {
            let (pixels, mut header) = contain(|| match (self.format.codec(), &options.layer) {
                (None, _) => exr::read(source, options),
                (Some(_), Some(layer)) => {
                    Err(Error::new(format!("a {} file has no layer `{layer}`", self.format.name()))
                        .hint("only EXR files have layers"))
                }
                (Some(codec), None) => (codec.read)(source, options),
            })
            .map_err(|error| self.blame(error))?;
            self.interpret(&mut header, options, config)?;
            Image::new(pixels, header, options.alpha)
        };
        read().map_err(|error| error.in_file(&self.path))
    }

    /// Gives a decoder's error its likeliest cause.
    fn blame(&self, error: Error) -> Error {
        match (self.source.check_unchanged(), error.kind()) {
            (Err(changed), ErrorKind::Invalid | ErrorKind::Changed) => changed,
            (_, ErrorKind::Invalid) => error.hint(DAMAGED),
            _ => error,
        }
    }

    /// What the headers say of the layer that [`Self::read_for`] would give.
    pub(crate) fn outline(&self, options: &ReadOptions, config: Option<&Arc<Config>>) -> Result<Outline> {
        let outline = || {
            let Some(codec) = self.format.codec() else {
                let (layout, mut header) = exr::describe(&self.source, options)?;
                self.interpret(&mut header, options, config)?;
                let decoding = header.exr.as_ref().map(exr::Origin::decoding_need).unwrap_or_default();
                return Ok(Outline { layout, header, decoding });
            };
            let layout = Layout {
                size: (codec.size)(&self.source)?.within(options.max_pixels)?,
                channels: 4,
                sample: codec.widest,
            };
            let usual = if layout.sample.is_float() { ColorSpace::LINEAR_REC709 } else { ColorSpace::SRGB };
            let header = Header::new(layout.size, ColorState::premultiplied(options.space.unwrap_or(usual)));
            // A decoder may hold the file, and a second copy of the pixels, which is of floats if a profile is applied.
            let floats = Layout { sample: Sample::F32, ..layout };
            let decoding = Need::shared(self.source.len()) + Need::shared(floats.bytes());
            Ok(Outline { layout, header, decoding })
        };
        contain(outline).map_err(|error| self.blame(error).in_file(&self.path))
    }

    fn interpret(&self, header: &mut Header, options: &ReadOptions, config: Option<&Arc<Config>>) -> Result<()> {
        meaning::decide(header, options.space, config, &self.path)?;
        exr::note_meaning(header);
        Ok(())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_exr(&self) -> bool {
        self.format == InputFormat::Exr
    }

    pub(super) fn exr_source(&self) -> Option<&Arc<Source>> {
        self.is_exr().then_some(&self.source)
    }

    /// Fails if what has been read may be a mixture of two versions of the file.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.source.check_unchanged().map_err(|error| error.in_file(&self.path))
    }

    pub(crate) fn digest(&self) -> Result<u128> {
        self.source.digest().map_err(|error| error.in_file(&self.path))
    }
}
