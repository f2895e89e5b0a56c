//! Reads one layer.

use std::sync::Arc;

use super::container::{Container, Part};
use super::decode::Decoder;
use super::layers::{self, Roles};
use super::{beauty, chroma, sample_of, tags};
use crate::color::{ColorOrigin, ColorSpace, ColorState, ColorTag, Foreign, Primaries};
use crate::image::{Header, Layout, Pixels, ReadOptions, Rect, Sample, Source};
use crate::memory::Need;
use crate::{Error, Result};

/// Where in which EXR an image came from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub(super) container: Arc<Container>,
    pub(super) roles: Roles,
    pub(super) chroma: bool,
    /// What the numbers were taken to be, and so what those of the other layers are.
    pub(super) meaning: (Option<ColorSpace>, Option<Foreign>),
    /// The tag of an output for which the file's own tags still hold. There is none if they were overruled.
    pub(super) tag: Option<ColorTag>,
    pub(super) data_window: Rect,
    pub(super) max_pixels: u64,
    /// Whether the layer holds measurements, such as depth, rather than light.
    pub is_data: bool,
    /// Whether another layer of light shares its part, and so its tags.
    pub(super) shares_tags: bool,
    /// Whether the image is known to hold just what was read.
    pub is_untouched: bool,
}

pub fn read(source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let (layout, header) = describe(source, options)?;
    let origin @ Origin { container, roles, chroma, .. } = header.exr.as_ref().expect("it describes an EXR");
    let primaries = options.space.or(header.tag.space()).map_or(Primaries::REC709, |space| space.primaries);
    let pixels = match chroma {
        false => Decoder::new(origin)?.decode(layout)?,
        true if container.multipart => {
            return Err(Error::new("luminance and chroma are read only from a file of one part")
                .hint("split it first: exrmultipart -separate -i FILE -o part"));
        }
        true => chroma::read(container, roles, primaries, layout)?,
    };
    Ok((pixels, header))
}

impl Origin {
    /// The memory that decoding takes, besides the pixels.
    pub fn decoding_need(&self) -> Need {
        let parts = self.roles.parts().into_iter().map(|part| &self.container.parts[part]);
        let shared = if self.chroma { chroma::decoding_bytes(&self.container) } else { 0 };
        Need { shared, per_thread: parts.map(Part::scratch_bytes).max().unwrap_or(0) }
    }
}

/// What the headers say of the layer that would be read.
pub fn describe(source: &Arc<Source>, options: &ReadOptions) -> Result<(Layout, Header)> {
    let container = Container::open(source)?;
    let layers = layers::of(&container);
    let layer = beauty::choose(&container, &layers, options.layer.as_deref())?;
    let roles = layer.roles()?;
    let parts = roles.parts();
    let first = &container.parts[*parts.first().expect("a layer has channels")];
    let data_window =
        parts.iter().map(|&part| container.parts[part].data_window()).fold(first.data_window(), Rect::union);
    first.display_window().size.within(options.max_pixels)?;
    let samples = roles
        .channels()
        .map(|(_, channel)| sample_of(container.parts[channel.part].channels()[channel.index].sample_type));
    let layout = Layout {
        size: data_window.size.within(options.max_pixels)?,
        channels: 3 + usize::from(roles.alpha.is_some()),
        sample: samples.max().unwrap_or(Sample::F32),
    };
    let mut header = Header {
        data_window,
        display_window: first.display_window(),
        declares_alpha: roles.alpha.is_some(),
        layer: Some(layer.name.clone()),
        details: vec![("compression", first.header.compression.to_string().replace(" compression", ""))],
        ..Header::new(layout.size, ColorState::premultiplied(ColorSpace::LINEAR_REC709))
    };
    tags::read(&first.attributes, &container.parts[0].attributes, &mut header);
    let mut neighbours = layers.iter().filter(|other| other.name != layer.name && !beauty::is_data(other));
    header.exr = Some(Origin {
        shares_tags: neighbours.any(|other| other.channels.iter().any(|channel| parts.contains(&channel.part))),
        roles,
        chroma: layer.has_chroma(),
        meaning: (None, None),
        tag: None,
        data_window,
        max_pixels: options.max_pixels,
        is_data: beauty::is_data(&layer),
        is_untouched: false,
        container: Arc::new(container),
    });
    Ok((layout, header))
}

/// Lets an EXR's origin remember what its numbers were decided to mean, for when the file is written again.
pub fn note_meaning(header: &mut Header) {
    let Some(origin) = &mut header.exr else { return };
    let ColorState { space, display_light, .. } = header.color;
    origin.meaning = (space, header.foreign.clone());
    origin.tag = match header.color_origin {
        ColorOrigin::Assumed => Some(ColorTag::None),
        ColorOrigin::Tag(_) => {
            space.map(|space| ColorTag::Space { space, display_light }).or(header.foreign.as_ref().map(Foreign::tag))
        }
        ColorOrigin::Given | ColorOrigin::FileRule | ColorOrigin::SceneLinear => None,
    };
}
