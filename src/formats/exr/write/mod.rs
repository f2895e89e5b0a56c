//! Writes an image into the place of the layer that it came from, or as a new file.

mod file;
mod kept;
mod lossless;
mod names;
mod part;
mod retag;
mod scan_lines;

use std::io::{Seek, Write};
use std::sync::Arc;

use exr::meta::attribute::{AttributeValue, ChannelDescription, SampleType};

use super::attributes::{Attributes, decode, encode};
use super::container::{Container, Part};
use super::origin::Origin;
use super::tags::set_metadata;
use crate::color::Foreign;
use crate::formats::codec::Writing;
use crate::formats::exr::{beauty, layers};
use crate::image::{Encode, Header, Image, Provenance};
use crate::memory::Need;
use crate::pixels::{Layout, Rect, Sample};
use crate::{Error, Result};
use kept::Kept;
use lossless::sparing_data;
use names::{Named, placed_names, plain_names};
use part::{WrittenPart, copy_part, encode_part};
use scan_lines::{Channels, Values, writing_scratch};

/// Attributes, by how their names start, that describe layers which are gone.
const OF_OTHER_LAYERS: &[&str] = &["cryptomatte/", "idManifest", "BlenderMultiChannel", "multiView", "view", "name"];

const DROP_LAYERS: &str = "add --set encode.layers=drop to write the result alone";

/// The memory that writing an image of this layout takes, with the layers that it keeps from `header`'s file.
pub fn writing_need(layout: Layout, header: &Header, settings: &Encode) -> Need {
    let codec = settings.compression.exr_codec();
    let kept =
        Origin::of(header).into_iter().filter(|_| settings.keep_layers).flat_map(|origin| &origin.container.parts);
    let rewritten = kept.map(|part| part.scratch_bytes() + writing_scratch(codec, part.row_bytes(), part.band_rows()));
    Need { shared: 0, per_thread: rewritten.fold(writing_scratch(codec, layout.row_bytes(), 0), u64::max) }
}

/// An image, and the layer of an EXR that it came from.
#[derive(Clone, Copy)]
struct Layer<'a> {
    image: &'a Image,
    origin: &'a Origin,
    read: &'a Provenance,
}

impl<'a> Layer<'a> {
    fn of(image: &'a Image) -> Option<Self> {
        Some(Self { image, origin: Origin::of(&image.header)?, read: image.header.provenance.as_ref()? })
    }

    /// Whether a channel of the input gets the image's values. Floats cannot hold every uint, so a channel of another
    /// type than the image's is kept as it was if nothing has changed it.
    fn replaces(self, settings: &Encode, part: usize, index: usize) -> bool {
        let Self { origin, read, .. } = self;
        let own = || origin.roles.channels().map(|(_, channel)| channel);
        let Some(channel) = own().find(|own| (own.part, own.index) == (part, index)) else { return false };
        let is_widened = match origin.stored_type(channel) {
            SampleType::U32 => true,
            SampleType::F16 => own().any(|own| origin.stored_type(own) != SampleType::F16),
            SampleType::F32 => false,
        };
        !(is_widened && read.is_untouched && settings.depth.is_none() && !origin.chroma)
    }

    /// Fails if the other layers of its file would no longer fit beside it.
    fn check_fits(self) -> Result<()> {
        let Self { image, origin, read } = self;
        let Header { data_window, display_window, color, foreign, .. } = &image.header;
        let same_size = data_window.union(origin.data_window) == *data_window
            && *display_window == origin.container.parts[origin.first_channel().part].display_window();
        let same_space = (color.space, foreign.clone()) == read.meaning || read.meaning.1 == Some(Foreign::Data);
        if same_size && same_space {
            return Ok(());
        }
        let change = if same_size { "colour space" } else { "size" };
        Err(Error::new(format!("the result has a new {change}, so the input's other layers no longer fit beside it"))
            .hint(DROP_LAYERS))
    }
}

pub fn write(writing: &Writing, file: &mut (impl Write + Seek + Send)) -> Result<()> {
    let Writing { image, other_views, settings, stamp, .. } = *writing;
    let views: Vec<Layer> = [image].into_iter().chain(other_views).filter_map(Layer::of).collect();
    let mut parts = match &views[..] {
        [first, ..] if settings.keep_layers && (views.len() > 1 || keeps_channels(&views, settings)) => {
            in_their_file(&views, &first.origin.container, settings)?
        }
        _ => vec![alone(image, settings)?],
    };
    for part in &mut parts {
        part.attributes.set("pixelAspectRatio", AttributeValue::F32(image.header.pixel_aspect));
        part.attributes = part.attributes.filtered(|name| name != "postfx");
    }
    parts[0].attributes.set_text("postfx", &stamp.unsealed());
    file::write_file(&parts, file)
}

fn is_replaced(views: &[Layer], settings: &Encode, part: usize, index: usize) -> bool {
    views.iter().any(|view| view.replaces(settings, part, index))
}

fn keeps_channels(views: &[Layer], settings: &Encode) -> bool {
    let mut parts = views[0].origin.container.parts.iter().enumerate();
    parts.any(|(number, part)| (0..part.channels().len()).any(|index| !is_replaced(views, settings, number, index)))
}

fn alone<'a>(image: &'a Image, settings: &Encode) -> Result<WrittenPart<'a>> {
    let mut attributes = Attributes::default();
    attributes.set("screenWindowCenter", AttributeValue::FloatVec2((0.0, 0.0).into()));
    attributes.set("screenWindowWidth", AttributeValue::F32(1.0));
    let mut names = plain_names(image, "", false);
    if let Some(origin) = Origin::of(&image.header) {
        let keeps_names = settings.keep_layers && origin.container.parts.len() == 1;
        let describes_others = |name: &str| {
            OF_OTHER_LAYERS.iter().any(|start| name == *start || (start.ends_with('/') && name.starts_with(start)))
        };
        let old = &origin.container.parts[origin.first_channel().part].attributes;
        attributes = old.filtered(|name| keeps_names || !describes_others(name));
        names = if keeps_names {
            placed_names(image, origin)
        } else {
            plain_names(image, "", origin.roles.alpha.is_some())
        };
    }
    retag::alone(&mut attributes, &image.header);
    set_metadata(&mut attributes, &image.header.metadata);
    let channels: Channels = names.into_iter().map(|named| result_channel(image, named)).collect();
    let compression = sparing_data(settings.compression, &channels, |_| false);
    encode_part(image.header.display_window, &attributes, channels, image.header.data_window, None, compression)
}

/// Puts each view in the place of its layer, and keeps all else.
fn in_their_file<'a>(
    views: &[Layer<'a>],
    container: &'a Arc<Container>,
    settings: &Encode,
) -> Result<Vec<WrittenPart<'a>>> {
    let has_others = keeps_channels(views, settings);
    views.iter().filter(|_| has_others).try_for_each(|view| view.check_fits())?;
    let names: Vec<(Layer, Named)> = views
        .iter()
        .flat_map(|&view| placed_names(view.image, view.origin).into_iter().map(move |named| (view, named)))
        .collect();
    let data_layers: Vec<_> = layers::of(container).into_iter().filter(beauty::is_data).collect();
    let write_part = |(number, part): (usize, &'a Part)| {
        let within: Vec<_> = views.iter().filter(|view| view.origin.roles.parts().contains(&number)).collect();
        let Some(first) = within.first() else { return Ok(copy_part(container, part)) };
        let kept: Vec<_> = part
            .channels()
            .iter()
            .enumerate()
            .filter(|(index, _)| !is_replaced(views, settings, number, *index))
            .collect();
        let is_free =
            |(_, named): &&(Layer, Named)| kept.iter().all(|(_, channel)| decode(&channel.name) != named.name);
        let (names, taken): (Vec<_>, Vec<_>) =
            names.iter().filter(|(_, named)| named.part == number).partition(is_free);
        if let Some((_, taken)) = taken.iter().find(|(view, _)| !view.read.is_untouched) {
            return Err(Error::new(format!("the result needs the channel `{}`, which another layer has", taken.name))
                .hint(DROP_LAYERS));
        }
        let mut channels: Channels =
            names.into_iter().map(|(view, named)| result_channel(view.image, named.clone())).collect();
        // A glow may have spread past the old window.
        let window_of = |Layer { image, origin, .. }: &&Layer| match image.header.data_window {
            same if same == origin.data_window => part.data_window(),
            new => new,
        };
        let window = within.iter().map(window_of).fold(window_of(first), Rect::union);
        let old = (!kept.is_empty()).then(|| Kept::new(container, number, first.origin.max_pixels)).transpose()?;
        channels.extend(kept.into_iter().map(|(index, channel)| (channel.clone(), Values::Kept(index))));
        let is_data = |index| {
            data_layers.iter().flat_map(|layer| &layer.channels).any(|own| (own.part, own.index) == (number, index))
        };
        let compression = sparing_data(settings.compression, &channels, is_data);
        encode_part(first.image.header.display_window, &part.attributes, channels, window, old, compression)
    };
    let mut parts: Vec<_> = container.parts.iter().enumerate().map(write_part).collect::<Result<_>>()?;
    let Layer { image, origin, read } = views[0];
    match has_others {
        true => retag::among_other_layers(&mut parts, &image.header, origin, read),
        false => parts.iter_mut().for_each(|part| retag::alone(&mut part.attributes, &image.header)),
    }
    Ok(parts)
}

fn result_channel(image: &Image, named: Named) -> (ChannelDescription, Values<'_>) {
    let sample_type = if image.pixels.layout().sample == Sample::F16 { SampleType::F16 } else { SampleType::F32 };
    (ChannelDescription::new(encode(&named.name), sample_type, false), Values::Result(image, named.role))
}
