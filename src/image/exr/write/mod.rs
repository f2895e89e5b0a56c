//! Writes an image into the place of the layer that it came from, or as a new file.

mod names;
mod part;

use exr::meta::attribute::{AttributeValue, ChannelDescription, Chromaticities, SampleType};

use super::Origin;
use super::attributes::{Attributes, decode, encode};
use super::bands::Bands;
use super::container::{Container, Part};
use crate::image::{Buffer, Encode, Image, Sample};
use crate::{Error, Result};
use names::{Named, placed_names, plain_names};
use part::{Channels, Values, WrittenPart, assemble, copy_part, encode_part};

/// Attributes, by how their names start, that describe layers which are gone.
const OF_OTHER_LAYERS: &[&str] = &["cryptomatte/", "idManifest", "BlenderMultiChannel", "multiView", "view", "name"];

const DROP_LAYERS: &str = "add --set encode.layers=drop to write the result alone";

pub fn write(image: &Image, settings: &Encode, stamp: &str) -> Result<Vec<Vec<u8>>> {
    let mut parts = match &image.header.exr {
        Some(origin) if settings.keep_layers && keeps_channels(origin, settings) => {
            among_other_layers(image, origin, settings)?
        }
        origin => vec![alone(image, origin.as_ref(), settings)?],
    };
    for part in &mut parts {
        let own_id = part.attributes.text("colorInteropID").filter(|_| part.is_copy);
        tag(&mut part.attributes, image);
        own_id.iter().for_each(|id| part.attributes.set_text("colorInteropID", id));
        part.attributes = part.attributes.filtered(|name| name != "postfx");
    }
    parts[0].attributes.set_text("postfx", stamp);
    Ok(assemble(parts))
}

/// Whether a channel of the input gets the image's values. Floats cannot hold every uint, so a channel of another
/// type than the image's is kept as it was if nothing has changed it.
fn is_replaced(origin: &Origin, settings: &Encode, part: usize, index: usize) -> bool {
    let stored = |part: usize, index: usize| origin.container.parts[part].channels()[index].sample_type;
    let mut own = origin.roles.channels().map(|(_, channel)| (channel.part, channel.index));
    let is_widened = match stored(part, index) {
        SampleType::U32 => true,
        SampleType::F16 => origin.roles.channels().any(|(_, own)| stored(own.part, own.index) != SampleType::F16),
        SampleType::F32 => false,
    };
    let is_kept = is_widened && origin.is_untouched && settings.depth.is_none() && !origin.chroma;
    !is_kept && own.any(|own| own == (part, index))
}

fn keeps_channels(origin: &Origin, settings: &Encode) -> bool {
    let mut parts = origin.container.parts.iter().enumerate();
    parts.any(|(number, part)| (0..part.channels().len()).any(|index| !is_replaced(origin, settings, number, index)))
}

fn alone(image: &Image, origin: Option<&Origin>, settings: &Encode) -> Result<WrittenPart> {
    let mut attributes = Attributes::default();
    attributes.set("screenWindowCenter", AttributeValue::FloatVec2((0.0, 0.0).into()));
    attributes.set("screenWindowWidth", AttributeValue::F32(1.0));
    let mut names = plain_names(image, "", false);
    if let Some(origin) = origin {
        let (_, first) = origin.roles.channels().next().expect("a layer has channels");
        let keeps_names = settings.keep_layers && origin.container.parts.len() == 1;
        let describes_others = |name: &str| {
            OF_OTHER_LAYERS.iter().any(|start| name == *start || (start.ends_with('/') && name.starts_with(start)))
        };
        attributes =
            origin.container.parts[first.part].attributes.filtered(|name| keeps_names || !describes_others(name));
        names = if keeps_names {
            placed_names(image, origin)
        } else {
            plain_names(image, "", origin.roles.alpha.is_some())
        };
    }
    let channels = names.into_iter().map(|named| result_channel(image, named)).collect();
    encode_part(image, &attributes, channels, image.header.data_window, None, settings)
}

fn among_other_layers(image: &Image, origin: &Origin, settings: &Encode) -> Result<Vec<WrittenPart>> {
    let container = &*origin.container;
    let same_size = image.header.data_window == origin.data_window
        && image.header.display_window == container.parts[0].display_window();
    if !same_size || image.header.color.space != origin.space {
        let change = if same_size { "colour space" } else { "size" };
        return Err(Error::new(format!(
            "the result has a new {change}, so the input's other layers no longer fit beside it"
        ))
        .hint(DROP_LAYERS));
    }
    let names = placed_names(image, origin);
    let write_part = |(part_index, part): (usize, &Part)| {
        if origin.roles.channels().all(|(_, channel)| channel.part != part_index) {
            return copy_part(container, part);
        }
        let is_ours = |index| is_replaced(origin, settings, part_index, index);
        let kept: Vec<_> = part.channels().iter().enumerate().filter(|(index, _)| !is_ours(*index)).collect();
        let is_free = |named: &&Named| kept.iter().all(|(_, channel)| decode(&channel.name) != named.name);
        let (names, taken): (Vec<_>, Vec<_>) = names.iter().filter(|named| named.part == part_index).partition(is_free);
        if let Some(taken) = taken.first().filter(|_| !origin.is_untouched) {
            return Err(Error::new(format!("the result needs the channel `{}`, which another layer has", taken.name))
                .hint(DROP_LAYERS));
        }
        let mut channels: Channels = names.into_iter().map(|named| result_channel(image, named.clone())).collect();
        channels.extend(kept.into_iter().map(|(index, channel)| (channel.clone(), Values::Kept(part.line(index)))));
        let old_rows = decode_part(container, part, origin.max_pixels)?;
        encode_part(
            image,
            &part.attributes,
            channels,
            part.data_window(),
            Some((&old_rows, part.row_bytes())),
            settings,
        )
    };
    container.parts.iter().enumerate().map(write_part).collect()
}

fn result_channel(image: &Image, named: Named) -> (ChannelDescription, Values) {
    let sample_type = if image.pixels.layout().sample == Sample::F16 { SampleType::F16 } else { SampleType::F32 };
    (ChannelDescription::new(encode(&named.name), sample_type, false), Values::Result(named.role))
}

fn decode_part(container: &Container, part: &Part, max_pixels: u64) -> Result<Buffer> {
    let bands = Bands::new(container, part, max_pixels)?;
    let mut rows = Buffer::new(part.row_bytes() * part.data_window().size.height)?;
    bands.fill(&mut rows, part.row_bytes(), |stored, rows| {
        rows.copy_from_slice(stored);
        true
    })?;
    Ok(rows)
}

/// Sets the attributes that all parts must share.
fn tag(attributes: &mut Attributes, image: &Image) {
    let color = image.header.color;
    *attributes =
        attributes.filtered(|name| name != "chromaticities" && name != "adoptedNeutral" || color.space.is_some());
    attributes.set("pixelAspectRatio", AttributeValue::F32(image.header.pixel_aspect));
    let id = color.space.and_then(|space| space.interop_id(color.display_light));
    attributes.set_text("colorInteropID", id.as_deref().unwrap_or("unknown"));
    if let Some(space) = color.space {
        let [red, green, blue, white] = space.primaries.0.map(|[x, y]| (x as f32, y as f32).into());
        attributes.set("chromaticities", AttributeValue::Chromaticities(Chromaticities { red, green, blue, white }));
    }
}
