//! Every layer of a file, for the commands that look at files rather than run a chain on them.

use std::path::Path;
use std::sync::Arc;

use super::decode::decode_all;
use super::frame::EVERY_LAYER;
use super::stored::Stored;
use crate::Result;
use crate::formats::{ImageFile, ReadOptions};
use crate::image::Image;
use crate::memory::Need;
use crate::pixels::{Pool, Size};

/// A file whose headers have been read.
pub struct Layers {
    pub file: Arc<ImageFile>,
    /// There is at least one, and the beauty comes first.
    stored: Vec<Stored>,
}

impl Layers {
    /// Takes the layer that the options name, or else all of them.
    pub fn open(path: &Path, options: &ReadOptions, pool: &Pool) -> Result<Self> {
        let file = Arc::new(ImageFile::open_with(path, pool)?);
        let open = |layer: Option<String>| {
            let options = ReadOptions { layer, ..*options };
            Ok(Stored { outline: file.outline(&options, None)?, file: file.clone(), options, config: None })
        };
        let named = options.layer.clone().filter(|name| name != EVERY_LAYER);
        let others = if named.is_none() { file.layers()?.unwrap_or_default() } else { Vec::new() };
        // A file of several layers need not have a beauty.
        let first = open(named).or_else(|error| others.first().map_or(Err(error), |it| open(Some(it.name.clone()))))?;
        let own_name = first.outline.header.layer.clone();
        let others = others.into_iter().map(|layer| Some(layer.name)).filter(|name| *name != own_name);
        let stored = [Ok(first)].into_iter().chain(others.map(open)).collect::<Result<_>>()?;
        Ok(Self { file, stored })
    }

    /// Of the first layer's display window.
    pub fn size(&self) -> Size {
        self.stored[0].outline.header.display_window.size
    }

    pub fn need(&self) -> Need {
        let outlines = || self.stored.iter().map(|layer| &layer.outline);
        let decoding = outlines().fold(Need::default(), |most, outline| most.max(outline.decoding));
        outlines().fold(decoding, |sum, outline| sum + Need::shared(outline.layout.bytes()))
    }

    /// Each part is decoded once, for all its layers.
    pub fn decode(&self, pool: &Pool) -> Result<Vec<Image>> {
        let images = decode_all(&self.stored.iter().collect::<Vec<_>>(), pool)?;
        self.file.check_unchanged().map(|()| images)
    }
}
