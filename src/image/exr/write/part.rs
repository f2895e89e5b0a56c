//! Encodes parts, and joins them into a file.

use exr::compression::Compression as Codec;
use exr::meta::attribute::{AttributeValue, BlockType, ChannelDescription, ChannelList, IntegerBounds, LineOrder};
use rayon::prelude::*;

use super::kept::{Kept, LastBand};
use crate::Result;
use crate::image::exr::attributes::Attributes;
use crate::image::exr::container::{Container, Part, bounds, codec_header};
use crate::image::exr::{MAGIC, flags, zip};
use crate::image::writer::strips;
use crate::image::{Buffer, Compression, Encode, Image, Rect};

/// Attributes that describe the old pixels or how they were stored.
const STALE: &[&str] =
    &["preview", "tiles", "type", "chunkCount", "dwaCompressionLevel", "acesImageContainerFlag", "oiio:SHA-1"];

pub struct WrittenPart {
    pub attributes: Attributes,
    /// Each without its part number.
    chunks: Vec<Vec<u8>>,
    deep: bool,
    /// Whether it is one of the input's parts, untouched.
    pub is_copy: bool,
}

/// Where a written channel's values come from.
pub enum Values {
    /// This channel of the image.
    Result(usize),
    /// This channel of the old part.
    Kept(usize),
}

pub type Channels = Vec<(ChannelDescription, Values)>;

pub fn copy_part(container: &Container, part: &Part) -> Result<WrittenPart> {
    let read_chunk = |offset| {
        let mut chunk = Vec::new();
        container.read_chunk(part, offset, &mut chunk).map(|_| chunk)
    };
    let chunks = container.offsets(part)?.into_iter().map(read_chunk).collect::<Result<_>>()?;
    let mut attributes = part.attributes.clone();
    attributes.set("lineOrder", AttributeValue::LineOrder(LineOrder::Increasing));
    Ok(WrittenPart { attributes, chunks, deep: part.deep, is_copy: true })
}

/// Encodes `window` as scan lines.
pub fn encode_part(
    image: &Image,
    attributes: &Attributes,
    mut channels: Channels,
    window: Rect,
    kept: Option<&Kept>,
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
    let encode_chunk = |(deflater, last_band): &mut (libdeflater::Compressor, LastBand),
                        rows: std::ops::Range<usize>| {
        let area = IntegerBounds::new((0, rows.start as i32), (window.size.width, rows.len()));
        let mut block = Vec::new();
        block.try_reserve_exact(area.size.area() * header.channels.bytes_per_pixel).map_err(std::io::Error::from)?;
        for (y, (_, values)) in rows.clone().flat_map(|y| channels.iter().map(move |channel| (y, channel))) {
            match *values {
                Values::Result(role) if role < layout.channels => {
                    block.extend_from_slice(&image.pixels.line(place.y as usize + y, role)[columns.clone()])
                }
                Values::Result(_) => block.extend_from_slice(&opaque),
                Values::Kept(channel) => {
                    kept.expect("they come from a part").append(channel, window, y, last_band, &mut block)?
                }
            }
        }
        let packed = match codec {
            Codec::ZIP1 | Codec::ZIP16 => zip::deflate(deflater, &block),
            _ => codec.compress_image_section_to_le(&header, block, area)?,
        };
        let top = (window.y + rows.start as i64) as i32;
        Ok([&top.to_le_bytes()[..], &(packed.len() as u32).to_le_bytes(), &packed].concat())
    };
    let chunks = strips(window.size.height, codec.scan_lines_per_block())
        .with_min_len(kept.map_or(1, |kept| 2 * kept.band_rows().div_ceil(codec.scan_lines_per_block())))
        .map_init(|| (settings.compression.deflater(), LastBand::default()), encode_chunk);
    Ok(WrittenPart { chunks: chunks.collect::<Result<_>>()?, attributes, deep: false, is_copy: false })
}

pub fn assemble(parts: Vec<WrittenPart>) -> Vec<Vec<u8>> {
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
