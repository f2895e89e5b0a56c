//! A part of a file that is being written. Its chunks are made only as the file takes them.

use exr::meta::attribute::{AttributeValue, BlockType, ChannelList, LineOrder};

use super::kept::Kept;
use super::scan_lines::{Channels, ScanLines};
use crate::Result;
use crate::formats::exr::attributes::Attributes;
use crate::formats::exr::container::{Container, Part, bounds, codec_header};
use crate::image::Compression;
use crate::pixels::Rect;

/// Attributes that describe the old pixels or how they were stored.
const STALE: &[&str] =
    &["preview", "tiles", "type", "chunkCount", "dwaCompressionLevel", "acesImageContainerFlag", "oiio:SHA-1"];

pub struct WrittenPart<'a> {
    pub attributes: Attributes,
    chunks: Chunks<'a>,
}

enum Chunks<'a> {
    Copied(&'a Container, &'a Part),
    Encoded(Box<ScanLines<'a>>),
}

impl WrittenPart<'_> {
    /// Whether it is one of the input's parts, untouched.
    pub fn is_copy(&self) -> bool {
        matches!(self.chunks, Chunks::Copied(..))
    }

    pub fn is_deep(&self) -> bool {
        matches!(self.chunks, Chunks::Copied(_, Part { deep: true, .. }))
    }

    pub fn chunk_count(&self) -> usize {
        match &self.chunks {
            Chunks::Copied(_, part) => part.header.chunk_count,
            Chunks::Encoded(lines) => lines.header.chunk_count,
        }
    }

    /// Gives `write` each chunk in order, without its part number.
    pub fn for_each_chunk(&self, mut write: impl FnMut(&[u8]) -> Result<()> + Send) -> Result<()> {
        match &self.chunks {
            Chunks::Copied(container, part) => {
                let mut chunk = Vec::new();
                let copy = |offset| container.read_chunk(part, offset, &mut chunk).and_then(|_| write(&chunk));
                container.offsets(part)?.into_iter().try_for_each(copy)
            }
            Chunks::Encoded(lines) => lines.encode(write),
        }
    }
}

pub fn copy_part<'a>(container: &'a Container, part: &'a Part) -> WrittenPart<'a> {
    let mut attributes = part.attributes.clone();
    attributes.set("lineOrder", AttributeValue::LineOrder(LineOrder::Increasing));
    WrittenPart { attributes, chunks: Chunks::Copied(container, part) }
}

/// A part that holds `window` as scan lines.
pub fn encode_part<'a>(
    display_window: Rect,
    attributes: &Attributes,
    mut channels: Channels<'a>,
    window: Rect,
    kept: Option<Kept<'a>>,
    compression: Compression,
) -> Result<WrittenPart<'a>> {
    channels.sort_by(|a, b| a.0.name.as_slice().cmp(b.0.name.as_slice()));
    let codec = compression.exr_codec();
    let mut attributes = attributes.filtered(|name| !STALE.contains(&name));
    attributes.set(
        "channels",
        AttributeValue::ChannelList(ChannelList::new(channels.iter().map(|channel| channel.0.clone()).collect())),
    );
    attributes.set("compression", AttributeValue::Compression(codec));
    attributes.set("dataWindow", AttributeValue::IntegerBounds(bounds(window)));
    attributes.set("displayWindow", AttributeValue::IntegerBounds(bounds(display_window)));
    attributes.set("lineOrder", AttributeValue::LineOrder(LineOrder::Increasing));
    attributes.set("type", AttributeValue::BlockType(BlockType::ScanLine));
    let header = codec_header(&attributes, false)?;
    attributes.set("chunkCount", AttributeValue::I32(header.chunk_count as i32));

    let lines = ScanLines { header, channels, window, kept, compression };
    Ok(WrittenPart { attributes, chunks: Chunks::Encoded(Box::new(lines)) })
}
