//! A layer of an open file that has not been decoded.

use std::sync::Arc;

use crate::color::Config;
use crate::formats::{ImageFile, Outline, ReadOptions};
use crate::image::Coverage;
use crate::pixels::Layout;

#[derive(Debug)]
pub struct Stored {
    pub file: Arc<ImageFile>,
    pub options: ReadOptions,
    pub config: Option<Arc<Config>>,
    pub outline: Outline,
}

impl Stored {
    /// Whether the two are decoded together.
    pub fn shares_feed_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.outline.feed.is_some() && self.outline.feed == other.outline.feed
    }

    /// How its rows lie if its alpha holds `coverage`. An alpha that is 1 everywhere is left out.
    pub fn layout(&self, coverage: Coverage) -> Layout {
        let Outline { layout, header, .. } = &self.outline;
        Layout { channels: if coverage == Coverage::Opaque { header.components } else { layout.channels }, ..*layout }
    }
}
