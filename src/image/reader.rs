//! Opens a file of any format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::recognise::{InputFormat, PROBE_BYTES};
use super::{Header, Image, InputAlpha, Layout, Source, exr, hdr, jpeg, meaning, pfm, png, tga, tiff, webp};
use crate::color::{ColorSpace, Config};
use crate::error::contain;
use crate::{Error, Result};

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
            let format = InputFormat::recognise(&source.read(0, source.len().min(PROBE_BYTES as u64))?)?;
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
            let (pixels, mut header) = contain(|| match (self.format, &options.layer) {
                (InputFormat::Exr, _) => exr::read(source, options),
                (format, Some(layer)) => Err(Error::new(format!("a {} file has no layer `{layer}`", format.name()))
                    .hint("only EXR files have layers")),
                (InputFormat::Hdr, None) => hdr::read(source, options),
                (InputFormat::Png, None) => png::read(source, options),
                (InputFormat::Jpeg, None) => jpeg::read(source, options),
                (InputFormat::Tiff, None) => tiff::read(source, options),
                (InputFormat::WebP, None) => webp::read(source, options),
                (InputFormat::Pfm, None) => pfm::read(source, options),
                (InputFormat::Tga, None) => tga::read(source, options),
            })
            .map_err(|error| error.hint(DAMAGED))?;
            self.interpret(&mut header, options, config)?;
            Image::new(pixels, header, options.alpha)
        };
        read().map_err(|error| error.in_file(&self.path))
    }

    /// What an EXR's headers say of the layer that [`Self::read_for`] would give, unless they are damaged.
    pub(crate) fn peek(&self, options: &ReadOptions, config: Option<&Arc<Config>>) -> Option<(Layout, Header)> {
        let source = self.exr_source().filter(|_| options.alpha.is_none())?;
        let (layout, mut header) = contain(|| exr::describe(source, options)).ok()?;
        self.interpret(&mut header, options, config).ok()?;
        Some((layout, header))
    }

    fn interpret(&self, header: &mut Header, options: &ReadOptions, config: Option<&Arc<Config>>) -> Result<()> {
        meaning::decide(header, options.space, config, &self.path)?;
        exr::note_meaning(header);
        Ok(())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn exr_source(&self) -> Option<&Arc<Source>> {
        (self.format == InputFormat::Exr).then_some(&self.source)
    }

    pub(crate) fn digest(&self) -> Result<u128> {
        self.source.digest().map_err(|error| error.in_file(&self.path))
    }
}
