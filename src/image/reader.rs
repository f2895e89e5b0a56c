//! Opens a file of any format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileFormat, Header, Image, Layout, Source, exr, hdr, photo, png};
use crate::color::ColorSpace;
use crate::error::contain;
use crate::{Error, Result};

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
    /// Larger images are refused before anything is allocated.
    pub max_pixels: u64,
}

impl ReadOptions {
    /// The default for `max_pixels`.
    pub const MAX_PIXELS: u64 = 1 << 28;

    fn applied_to(&self, mut header: Header) -> Header {
        if self.space.is_some() {
            (header.color.space, header.color_origin) = (self.space, "--input-space");
        }
        header
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { layer: None, space: None, max_pixels: Self::MAX_PIXELS }
    }
}

/// An open image file, from which any layer can be decoded.
#[derive(Debug)]
pub struct ImageFile {
    path: PathBuf,
    pub(super) format: FileFormat,
    source: Arc<Source>,
}

impl ImageFile {
    /// Opens a file and knows its format by its content. `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let source = Source::open(path)?;
            let format = FileFormat::recognise(&source.read(0, source.len().min(FileFormat::PROBE_BYTES as u64))?)?;
            Ok(Self { path: path.into(), format, source: Arc::new(source) })
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    /// Decodes one layer.
    pub fn read(&self, options: &ReadOptions) -> Result<Image> {
        let (pixels, header) = contain(|| match (self.format, &options.layer) {
            (FileFormat::Exr, _) => exr::read(&self.source, options),
            (format, Some(layer)) => Err(Error::new(format!("a {} file has no layer `{layer}`", format.name()))
                .hint("only EXR files have layers")),
            (FileFormat::Hdr, None) => hdr::read(&self.source, options.max_pixels),
            (FileFormat::Png, None) => png::read(&self.source, options),
            (format, None) => photo::read(&self.source, format, options),
        })
        .map_err(|error| error.hint(DAMAGED).in_file(&self.path))?;
        Ok(Image::new(pixels, options.applied_to(header)))
    }

    /// What an EXR's headers say of the layer that [`Self::read`] would give, unless they are damaged.
    pub(crate) fn peek(&self, options: &ReadOptions) -> Option<(Layout, Header)> {
        let source = self.exr_source()?;
        let (layout, header) = contain(|| exr::describe(source, options)).ok()?;
        Some((layout, options.applied_to(header)))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn exr_source(&self) -> Option<&Arc<Source>> {
        (self.format == FileFormat::Exr).then_some(&self.source)
    }

    pub(crate) fn digest(&self) -> Result<u128> {
        self.source.digest().map_err(|error| error.in_file(&self.path))
    }
}
