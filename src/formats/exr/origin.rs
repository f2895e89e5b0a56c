//! Where in an EXR an image came from.

use std::sync::Arc;

use super::container::Container;
use super::layers::{Channel, Roles};
use crate::image::Header;
use crate::pixels::Rect;

#[derive(Debug)]
pub struct Origin {
    pub container: Arc<Container>,
    pub roles: Roles,
    pub chroma: bool,
    pub data_window: Rect,
    pub max_pixels: u64,
    /// Whether another layer of light shares its part, and so its tags. Its own other views do not count.
    pub shares_tags: bool,
}

impl Origin {
    /// `None` unless the image came from an EXR.
    pub fn of(header: &Header) -> Option<&Self> {
        header.provenance.as_ref()?.place.downcast_ref()
    }

    pub fn first_channel(&self) -> &Channel {
        self.roles.channels().next().expect("a layer has channels").1
    }

    pub fn stored_type(&self, channel: &Channel) -> exr::meta::attribute::SampleType {
        self.container.parts[channel.part].channels()[channel.index].sample_type
    }
}
