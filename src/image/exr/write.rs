//! Writes an image into the place of the layer that it came from, or as a new file.

use exr::compression::Compression as Codec;
use exr::meta::attribute::{
    AttributeValue, BlockType, ChannelDescription, ChannelList, Chromaticities, IntegerBounds, LineOrder, SampleType,
};
use rayon::prelude::*;

use super::attributes::{Attributes, decode, encode};
use super::bands::Bands;
use super::container::{Container, Part, bounds, codec_header};
use super::{MAGIC, Origin, flags, zip};
use crate::image::writer::strips;
use crate::image::{Buffer, Compression, Encode, Image, Rect, Sample};
use crate::{Error, Result};

/// Attributes that describe the old pixels or how they were stored.
const STALE: &[&str] = &[
    "preview",
    "tiles",
    "type",
    "chunkCount",
    "dwaCompressionLevel",
    "acesImageContainerFlag",
    "oiio:ColorSpace",
    "oiio:SHA-1",
];
/// Attributes, by how their names start, that describe layers which are gone.
const OF_OTHER_LAYERS: &[&str] = &["cryptomatte/", "idManifest", "BlenderMultiChannel", "multiView", "view", "name"];

const DROP_LAYERS: &str = "add --set encode.layers=drop to write the result alone";

struct WrittenPart {
    attributes: Attributes,
    /// Each without its part number.
    chunks: Vec<Vec<u8>>,
    deep: bool,
    /// Whether it is one of the input's parts, untouched.
    is_copy: bool,
}

/// Where a written channel's values come from.
enum Values {
    /// This channel of the image.
    Result(usize),
    /// This stretch of each of the old part's rows.
    Kept(std::ops::Range<usize>),
}

type Channels = Vec<(ChannelDescription, Values)>;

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

/// The name and part under which a channel of the image is written.
#[derive(Clone)]
struct Named {
    role: usize,
    part: usize,
    name: String,
}

fn plain_names(image: &Image, prefix: &str, had_alpha: bool) -> Vec<Named> {
    let had_alpha = had_alpha || image.header.exr.is_none() && image.pixels.layout().channels == 4;
    let names = ["R", "G", "B", "A"].iter().take(if had_alpha || !image.opaque { 4 } else { 3 });
    names.enumerate().map(|(role, name)| Named { role, part: 0, name: format!("{prefix}{name}") }).collect()
}

/// The layer's own channels, with more beside them if the result has gained colour or alpha.
fn placed_names(image: &Image, origin: &Origin) -> Vec<Named> {
    let mut names: Vec<Named> = origin
        .roles
        .channels()
        .map(|(role, channel)| Named {
            role,
            part: channel.part,
            name: decode(&origin.container.parts[channel.part].channels()[channel.index].name),
        })
        .collect();
    let Named { part, name, .. } = names[0].clone();
    let prefix = &name[..name.rfind('.').map_or(0, |dot| dot + 1)];
    let is_grey = |y| (1..3).all(|channel| image.pixels.line(y, channel) == image.pixels.line(y, 0));
    let still_grey = origin.roles.is_grey() && (0..image.size().height).all(is_grey);
    if still_grey {
        names.retain(|named| named.role == 0 || named.role == 3);
    } else if origin.roles.is_grey() || origin.chroma {
        names.retain(|named| named.role == 3);
    }
    let is_black = |role| (0..image.size().height).all(|y| image.pixels.line(y, role).iter().all(|&byte| byte == 0));
    for plain in plain_names(image, prefix, false) {
        let unneeded =
            plain.role < 3 && (still_grey || origin.roles.colour[plain.role].is_none() && is_black(plain.role));
        if !unneeded && names.iter().all(|named| named.role != plain.role && named.name != plain.name) {
            names.push(Named { part, ..plain });
        }
    }
    names
}

fn result_channel(image: &Image, named: Named) -> (ChannelDescription, Values) {
    let sample_type = if image.pixels.layout().sample == Sample::F16 { SampleType::F16 } else { SampleType::F32 };
    (ChannelDescription::new(encode(&named.name), sample_type, false), Values::Result(named.role))
}

fn copy_part(container: &Container, part: &Part) -> Result<WrittenPart> {
    let read_chunk = |offset| {
        let mut chunk = Vec::new();
        container.read_chunk(part, offset, &mut chunk).map(|_| chunk)
    };
    let chunks = container.offsets(part)?.into_iter().map(read_chunk).collect::<Result<_>>()?;
    let mut attributes = part.attributes.clone();
    attributes.set("lineOrder", AttributeValue::LineOrder(LineOrder::Increasing));
    Ok(WrittenPart { attributes, chunks, deep: part.deep, is_copy: true })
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

/// Encodes `window` as scan lines. `old` is the rows that kept channels come from, and the length of one.
fn encode_part(
    image: &Image,
    attributes: &Attributes,
    mut channels: Channels,
    window: Rect,
    old: Option<(&[u8], usize)>,
    settings: &Encode,
) -> Result<WrittenPart> {
    channels.sort_by(|a, b| a.0.name.as_slice().cmp(b.0.name.as_slice()));
    let codec = if let Compression::Codec(codec) = settings.compression { codec } else { Codec::ZIP16 };
    let mut attributes = attributes.filtered(|name| !STALE.contains(&name));
    attributes.set(
        "channels",
        AttributeValue::ChannelList(ChannelList::new(channels.iter().map(|channel| channel.0.clone()).collect())),
    );
    attributes.set("compression", AttributeValue::Compression(codec));
    attributes.set("dataWindow", AttributeValue::IntegerBounds(bounds(window)));
    attributes.set("displayWindow", AttributeValue::IntegerBounds(bounds(image.header.display_window)));
    attributes.set("lineOrder", AttributeValue::LineOrder(LineOrder::Increasing));
    attributes.set("type", AttributeValue::BlockType(BlockType::ScanLine));
    let header = codec_header(&attributes, false)?;
    attributes.set("chunkCount", AttributeValue::I32(header.chunk_count as i32));

    let layout = image.pixels.layout();
    let place = window.relative_to(image.header.data_window);
    let columns = place.x as usize * layout.sample.bytes()..place.right() as usize * layout.sample.bytes();
    let mut opaque = Buffer::new(columns.len())?;
    layout.sample.fill(&mut opaque, 1.0);
    let (old_rows, old_row_bytes) = old.unwrap_or_default();
    let encode_chunk = |deflater: &mut libdeflater::Compressor, rows: std::ops::Range<usize>| {
        let area = IntegerBounds::new((0, rows.start as i32), (window.size.width, rows.len()));
        let mut block = Vec::with_capacity(area.size.area() * header.channels.bytes_per_pixel);
        for (y, (_, values)) in rows.clone().flat_map(|y| channels.iter().map(move |channel| (y, channel))) {
            block.extend_from_slice(match values {
                Values::Result(role) if *role < layout.channels => {
                    &image.pixels.line(place.y as usize + y, *role)[columns.clone()]
                }
                Values::Result(_) => &opaque,
                Values::Kept(line) => &old_rows[y * old_row_bytes..][line.clone()],
            });
        }
        let packed = match codec {
            Codec::ZIP1 | Codec::ZIP16 => zip::deflate(deflater, &block),
            _ => codec.compress_image_section_to_le(&header, block, area)?,
        };
        let top = (window.y + rows.start as i64) as i32;
        Ok([&top.to_le_bytes()[..], &(packed.len() as u32).to_le_bytes(), &packed].concat())
    };
    let chunks = strips(window.size.height, codec.scan_lines_per_block())
        .map_init(|| settings.compression.deflater(), encode_chunk);
    Ok(WrittenPart { chunks: chunks.collect::<Result<_>>()?, attributes, deep: false, is_copy: false })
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

fn assemble(parts: Vec<WrittenPart>) -> Vec<Vec<u8>> {
    let multipart = parts.len() > 1;
    let version = flags::VERSION
        | flags::LONG_NAMES
        | if multipart { flags::MULTIPART } else { 0 }
        | if parts.iter().any(|part| part.deep) { flags::DEEP } else { 0 };
    let mut head = [MAGIC, version.to_le_bytes()].concat();
    head.extend(parts.iter().flat_map(|part| part.attributes.to_bytes()).chain(multipart.then_some(0)));

    let mut offset = head.len() + 8 * parts.iter().map(|part| part.chunks.len()).sum::<usize>();
    let mut pieces = vec![Vec::new()];
    for (index, part) in parts.into_iter().enumerate() {
        let number = if multipart { (index as u32).to_le_bytes().to_vec() } else { Vec::new() };
        for chunk in part.chunks {
            head.extend((offset as u64).to_le_bytes());
            offset += number.len() + chunk.len();
            pieces.extend([number.clone(), chunk]);
        }
    }
    pieces[0] = head;
    pieces
}
