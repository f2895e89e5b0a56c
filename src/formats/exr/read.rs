//! Reads one layer.

use std::sync::Arc;

use super::basics::sample_of;
use super::container::Container;
use super::decode::{decode, is_complete, may_be_opaque};
use super::origin::Origin;
use super::{beauty, chroma, layers, tags};
use crate::color::{ColorSpace, ColorState, Primaries};
use crate::formats::codec::Outline;
use crate::formats::options::ReadOptions;
use crate::formats::source::Source;
use crate::image::{Header, InputSpace, Provenance};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels, Rect, Sample};
use crate::{Error, Result};

pub fn read(source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let Outline { layout, header, .. } = outline(source, options)?;
    let origin @ Origin { container, roles, chroma, .. } = Origin::of(&header).expect("it describes an EXR");
    let primaries = options
        .space
        .and_then(InputSpace::color)
        .or(header.tag.space())
        .map_or(Primaries::REC709, |space| space.primaries);
    let pixels = match chroma {
        false => decode(origin, layout, header.components)?,
        true if container.multipart => {
            return Err(Error::new("luminance and chroma are read only from a file of one part")
                .hint("split it first: exrmultipart -separate -i FILE -o part"));
        }
        true => chroma::read(container, roles, primaries, layout)?,
    };
    Ok((pixels, header))
}

/// What the headers say of the layer that would be read.
pub fn outline(source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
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
        channels: if roles.alpha.is_some() { 4 } else { roles.components() },
        sample: samples.max().unwrap_or(Sample::F32),
    };
    let mut header = Header {
        data_window,
        display_window: first.display_window(),
        content: beauty::content(&container, &layer),
        components: roles.components(),
        declares_alpha: roles.alpha.is_some(),
        layer: Some(layer.name.clone()),
        details: vec![("compression", first.header.compression.to_string().replace(" compression", ""))],
        ..Header::new(layout.size, ColorState::premultiplied(ColorSpace::LINEAR_REC709))
    };
    tags::read(&first.attributes, &container.parts[0].attributes, &mut header);
    let mut neighbours = layers.iter().filter(|other| other.stem != layer.stem && !beauty::is_data(other));
    let origin = Origin {
        shares_tags: neighbours.any(|other| other.channels.iter().any(|channel| parts.contains(&channel.part))),
        roles,
        chroma: layer.has_chroma(),
        data_window,
        max_pixels: options.max_pixels,
        container: Arc::new(container),
    };
    let scratch = parts.iter().map(|&part| origin.container.parts[part].scratch_bytes()).max().unwrap_or(0);
    let shared = if origin.chroma { chroma::decoding_bytes(&origin.container) } else { 0 };
    let is_plain = parts.len() == 1 && !origin.chroma && is_complete(&origin, layout) && may_be_opaque(&origin);
    header.provenance =
        Some(Provenance { place: Arc::new(origin), meaning: (None, None), tag: None, is_untouched: false });
    Ok(Outline {
        layout,
        header,
        decoding: Need { shared, per_thread: scratch },
        feed: parts.first().copied().filter(|_| is_plain),
    })
}
