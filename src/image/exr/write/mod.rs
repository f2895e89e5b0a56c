//! Writes an image into the place of the layer that it came from, or as a new file.

mod file;
mod kept;
mod names;
mod part;
mod retag;
mod scan_lines;

use std::io::{Seek, Write};

use exr::meta::attribute::{AttributeValue, ChannelDescription, SampleType};

use super::Origin;
use super::attributes::{Attributes, decode, encode};
use super::container::Part;
use super::tags::set_metadata;
use crate::image::{Encode, Header, Image, Layout, Sample};
use crate::memory::Need;
use crate::{Error, Result};
use kept::Kept;
use names::{Named, placed_names, plain_names};
use part::{WrittenPart, copy_part, encode_part};
use scan_lines::{Channels, Values, writing_scratch};

/// Attributes, by how their names start, that describe layers which are gone.
const OF_OTHER_LAYERS: &[&str] = &["cryptomatte/", "idManifest", "BlenderMultiChannel", "multiView", "view", "name"];

const DROP_LAYERS: &str = "add --set encode.layers=drop to write the result alone";

/// The memory that writing an image of this layout takes, with the layers that it keeps from `header`'s file.
pub fn writing_need(layout: Layout, header: &Header, settings: &Encode) -> Need {
    let codec = settings.compression.exr_codec();
    let kept = header.exr.iter().filter(|_| settings.keep_layers).flat_map(|origin| &origin.container.parts);
    let rewritten = kept.map(|part| part.scratch_bytes() + writing_scratch(codec, part.row_bytes(), part.band_rows()));
    Need { shared: 0, per_thread: rewritten.fold(writing_scratch(codec, layout.row_bytes(), 0), u64::max) }
}

pub fn write(image: &Image, settings: &Encode, stamp: &str, file: &mut (impl Write + Seek + Send)) -> Result<()> {
    let mut parts = match &image.header.exr {
        Some(origin) if settings.keep_layers && keeps_channels(origin, settings) => {
            among_other_layers(image, origin, settings)?
        }
        origin => vec![alone(image, origin.as_ref(), settings)?],
    };
    for part in &mut parts {
        part.attributes.set("pixelAspectRatio", AttributeValue::F32(image.header.pixel_aspect));
        part.attributes = part.attributes.filtered(|name| name != "postfx");
    }
    parts[0].attributes.set_text("postfx", stamp);
    file::write_file(&parts, file)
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

fn alone<'a>(image: &'a Image, origin: Option<&Origin>, settings: &Encode) -> Result<WrittenPart<'a>> {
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
    retag::alone(&mut attributes, &image.header);
    set_metadata(&mut attributes, &image.header.metadata);
    let channels = names.into_iter().map(|named| result_channel(image, named)).collect();
    encode_part(image, &attributes, channels, image.header.data_window, None, settings)
}

fn among_other_layers<'a>(image: &'a Image, origin: &'a Origin, settings: &Encode) -> Result<Vec<WrittenPart<'a>>> {
    let container = &*origin.container;
    let Header { data_window, display_window, color, foreign, .. } = &image.header;
    let (_, first) = origin.roles.channels().next().expect("a layer has channels");
    let same_size = data_window.union(origin.data_window) == *data_window
        && *display_window == container.parts[first.part].display_window();
    if !same_size || (color.space, foreign.clone()) != origin.meaning {
        let change = if same_size { "colour space" } else { "size" };
        return Err(Error::new(format!(
            "the result has a new {change}, so the input's other layers no longer fit beside it"
        ))
        .hint(DROP_LAYERS));
    }
    let names = placed_names(image, origin);
    let write_part = |(part_index, part): (usize, &'a Part)| {
        if origin.roles.channels().all(|(_, channel)| channel.part != part_index) {
            return Ok(copy_part(container, part));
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
        channels.extend(kept.into_iter().map(|(index, channel)| (channel.clone(), Values::Kept(index))));
        // A glow may have spread past the old window.
        let window = if *data_window == origin.data_window { part.data_window() } else { *data_window };
        let kept = Kept::new(container, part, origin.max_pixels)?;
        encode_part(image, &part.attributes, channels, window, Some(kept), settings)
    };
    let mut parts: Vec<_> = container.parts.iter().enumerate().map(write_part).collect::<Result<_>>()?;
    retag::among_other_layers(&mut parts, &image.header, origin);
    Ok(parts)
}

fn result_channel(image: &Image, named: Named) -> (ChannelDescription, Values) {
    let sample_type = if image.pixels.layout().sample == Sample::F16 { SampleType::F16 } else { SampleType::F32 };
    (ChannelDescription::new(encode(&named.name), sample_type, false), Values::Result(named.role))
}
