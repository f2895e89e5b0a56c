//! An open file of any format.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::codec::{DAMAGED, LayerName, Outline, Reader};
use super::exr;
use super::options::ReadOptions;
use super::registry::reader_for;
use super::source::{PROBE_BYTES, Source};
use crate::color::Config;
use crate::error::contain;
use crate::image::{Feed, Image, decide};
use crate::pixels::Pool;
use crate::{Error, ErrorKind, Result};

/// An open image file, from which any layer can be decoded.
pub struct ImageFile {
    path: PathBuf,
    pub(super) reader: &'static dyn Reader,
    pub(super) source: Arc<Source>,
}

impl ImageFile {
    /// Opens a file and knows its format by its content. `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path.as_ref(), &Pool::default())
    }

    /// The same, taking the memory for pixels from a pool.
    pub(crate) fn open_with(path: &Path, pool: &Pool) -> Result<Self> {
        let open = || {
            let source = Source::open(path, pool, |start| reader_for(start).map(drop))?;
            Ok(Self { path: path.into(), reader: reader_for(&source.start(PROBE_BYTES)?)?, source: Arc::new(source) })
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    /// Decodes one layer.
    pub fn read(&self, options: &ReadOptions) -> Result<Image> {
        self.read_for(options, None)
    }

    /// Decodes one layer for a chain that uses an OpenColorIO config, which has a say in what the numbers mean.
    pub(crate) fn read_for(&self, options: &ReadOptions, config: Option<&Arc<Config>>) -> Result<Image> {
        self.check_has_layers(options)?;
        let (pixels, mut header) = self.decoding(|| self.reader.read(&self.source, options))?;
        let image = decide(&mut header, options.space, config, &self.path)
            .and_then(|()| Image::new(pixels, header, options.alpha));
        image.map_err(|error| error.in_file(&self.path))
    }

    /// What the headers say of the layer that [`Self::read_for`] would give.
    pub(crate) fn outline(&self, options: &ReadOptions, config: Option<&Arc<Config>>) -> Result<Outline> {
        self.check_has_layers(options)?;
        let mut outline = self.decoding(|| self.reader.outline(&self.source, options))?;
        if outline.header.provenance.is_some() {
            decide(&mut outline.header, options.space, config, &self.path)
                .map_err(|error| error.in_file(&self.path))?;
        }
        Ok(outline)
    }

    /// The layers that can be asked for by name, if the format has any.
    pub(crate) fn layers(&self) -> Result<Option<Vec<LayerName>>> {
        self.decoding(|| self.reader.layers(&self.source))
    }

    /// Its named attributes, as text.
    pub(crate) fn attributes(&self) -> Result<Vec<(String, String)>> {
        self.decoding(|| self.reader.attributes(&self.source))
    }

    /// The frames in a second that it states. Only a file with layers can, and only those are quick to ask.
    pub(crate) fn fps(&self) -> Option<f64> {
        let attributes = self.layers().ok()?.and_then(|_| self.attributes().ok())?;
        let (_, rate) = attributes.into_iter().find(|(name, _)| name == "framesPerSecond")?;
        rate.parse().ok().filter(|rate| (0.001..=10_000.0).contains(rate))
    }

    /// What the headers say of the matte of some objects, by their Cryptomatte names.
    pub(crate) fn matte(&self, names: &[String], options: &ReadOptions) -> Result<Outline> {
        if self.layers()?.is_none() {
            return Err(Error::new("it has no Cryptomatte").hint("only EXR files have one").in_file(&self.path));
        }
        self.decoding(|| exr::matte_outline(&self.source, &self.path, names, options))
    }

    /// Decodes a matte whose ranks lie in several parts.
    pub(crate) fn read_matte(&self, outline: &Outline) -> Result<Image> {
        Image::new(self.decoding(|| exr::read_matte(outline))?, outline.header.clone(), None)
    }

    /// One feed for outlines of the same [`Outline::feed`].
    pub(crate) fn feed(&self, outlines: &[&Outline]) -> Result<Box<dyn Feed>> {
        self.decoding(|| self.reader.feed(outlines))
    }

    fn check_has_layers(&self, options: &ReadOptions) -> Result<()> {
        match &options.layer {
            Some(layer) if self.layers()?.is_none() => {
                let error = Error::new(format!("a {} file has no layer `{layer}`", self.reader.name()));
                Err(error.hint("only EXR files have layers").in_file(&self.path))
            }
            _ => Ok(()),
        }
    }

    /// Runs a decoder, and gives its error the file's name and its likeliest cause.
    pub(crate) fn decoding<T>(&self, decode: impl FnOnce() -> Result<T>) -> Result<T> {
        let blame = |error: Error| match (self.source.check_unchanged(), error.kind()) {
            (Err(changed), ErrorKind::Invalid | ErrorKind::Changed) => changed,
            (_, ErrorKind::Invalid) => error.hint(DAMAGED),
            _ => error,
        };
        contain(decode).map_err(|error| blame(error).in_file(&self.path))
    }

    /// In bytes.
    pub(crate) fn len(&self) -> u64 {
        self.source.len()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if what has been read may be a mixture of two versions of the file.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.source.check_unchanged().map_err(|error| error.in_file(&self.path))
    }

    pub(crate) fn digest(&self) -> Result<u128> {
        self.source.digest().map_err(|error| error.in_file(&self.path))
    }
}

impl fmt::Debug for ImageFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ImageFile").field("path", &self.path).field("format", &self.reader.name()).finish()
    }
}
