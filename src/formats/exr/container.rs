//! The parts of a file, and where their chunks lie.

use std::io::Seek;
use std::sync::Arc;

use exr::compression::Compression;
use exr::meta::MetaData;
use exr::meta::attribute::{AttributeValue, ChannelDescription, IntegerBounds};
use exr::meta::header::Header;

use super::attributes::Attributes;
use super::basics::{MAGIC, RECOMPRESS, flags};
use super::scratch::{scratch_bytes, threads_for};
use crate::formats::source::Source;
use crate::pixels::{Rect, Size};
use crate::{Error, ErrorKind, Result};

#[derive(Debug)]
pub struct Container {
    pub source: Arc<Source>,
    pub parts: Vec<Part>,
    /// Whether each chunk starts with the number of its part.
    pub multipart: bool,
}

#[derive(Debug)]
pub struct Part {
    pub attributes: Attributes,
    /// What the codecs need: channels, compression, windows and tiling.
    pub header: Header,
    pub deep: bool,
    /// The name of its codec, if we cannot decode that. `header` then names another.
    pub unread_codec: Option<String>,
    table_offset: u64,
}

impl Container {
    pub fn open(source: &Arc<Source>) -> Result<Self> {
        let version = u32::from_le_bytes(source.read(4, 4)?.try_into().expect("four bytes were read"));
        if version & 0xff > flags::VERSION {
            return Err(Error::new(format!("unknown OpenEXR version {}", version & 0xff)));
        }
        let multipart = version & flags::MULTIPART != 0;
        let mut stream = source.stream();
        stream.seek_relative(8)?;
        let mut headers = vec![Attributes::read(&mut stream)?];
        while multipart
            && let attributes = Attributes::read(&mut stream)?
            && !attributes.is_empty()
        {
            headers.push(attributes);
        }
        let mut table_offset = stream.stream_position()?;
        let mut parts = Vec::new();
        for attributes in headers {
            let kind = match attributes.get("type") {
                Some(AttributeValue::BlockType(kind)) => String::from_utf8_lossy(kind.to_text_bytes()).into_owned(),
                _ => attributes.text("type").unwrap_or_default(),
            };
            let tiled = if kind.is_empty() { version & flags::TILED != 0 } else { kind.contains("tile") };
            let (header, unread_codec) = header_for_any_codec(&attributes, tiled)?;
            let table_bytes = (header.chunk_count as u64).saturating_mul(8);
            parts.push(Part { attributes, header, deep: kind.starts_with("deep"), unread_codec, table_offset });
            table_offset = table_offset.saturating_add(table_bytes);
        }
        Ok(Self { source: source.clone(), parts, multipart })
    }

    /// Where each of a part's chunks starts: from the top down, and the largest level first.
    pub fn offsets(&self, part: &Part) -> Result<Vec<u64>> {
        let table = self.source.read(part.table_offset, (part.header.chunk_count as u64).saturating_mul(8))?;
        let offsets: Vec<u64> = table.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        if offsets.iter().any(|&offset| offset <= part.table_offset || offset >= self.source.len()) {
            return Err(
                Error::new("the file is cut short").hint("wait until it is written, or render or copy it again")
            );
        }
        Ok(offsets)
    }

    /// Reads the chunk at `offset` into `chunk`, less its part number, and returns where its pixel data starts.
    pub fn read_chunk(&self, part: &Part, offset: u64, chunk: &mut Vec<u8>) -> Result<usize> {
        let offset = offset + if self.multipart { 4 } else { 0 };
        let place_bytes = if part.header.blocks.has_tiles() { 16 } else { 4 };
        let head = self.source.read(offset, place_bytes as u64 + if part.deep { 24 } else { 4 })?;
        let sizes = &head[place_bytes..];
        let data_bytes = if part.deep {
            sizes.as_chunks().0[..2].iter().copied().map(u64::from_le_bytes).fold(0, u64::saturating_add)
        } else {
            u32::from_le_bytes(sizes.as_chunks().0[0]).into()
        };
        self.source.read_into(offset, data_bytes.saturating_add(head.len() as u64), chunk)?;
        Ok(head.len())
    }
}

impl Part {
    pub fn channels(&self) -> &[ChannelDescription] {
        &self.header.channels.list
    }

    pub fn data_window(&self) -> Rect {
        rect(self.header.data_window())
    }

    pub fn display_window(&self) -> Rect {
        rect(self.header.shared_attributes.display_window)
    }

    pub fn check_codec(&self) -> Result<()> {
        let refusal = |codec| {
            Err(Error::of_kind(ErrorKind::Unsupported, format!("{codec} compression is not supported"))
                .hint(RECOMPRESS))
        };
        self.unread_codec.as_ref().map_or(Ok(()), refusal)
    }

    pub fn is_subsampled(&self) -> bool {
        self.channels().iter().any(|channel| channel.sampling.area() != 1)
    }

    /// The bytes of one row of every channel.
    pub fn row_bytes(&self) -> usize {
        self.header.channels.bytes_per_pixel * self.header.layer_size.width()
    }

    /// How many rows are decoded together: those of a chunk of scan lines, or of a row of tiles.
    pub fn band_rows(&self) -> usize {
        self.header.max_block_pixel_size().height().min(self.header.layer_size.height())
    }

    /// The bytes that a thread holds to decode a band.
    pub fn scratch_bytes(&self) -> u64 {
        scratch_bytes(self.header.compression, self.row_bytes(), self.band_rows())
    }

    /// How many threads may decode it at once.
    pub fn decoding_threads(&self) -> usize {
        threads_for(
            self.scratch_bytes(),
            (self.row_bytes() as u64).saturating_mul(self.header.layer_size.height() as u64),
        )
    }

    /// Where a channel's line lies in a row.
    pub fn line(&self, channel: usize) -> std::ops::Range<usize> {
        let width = self.header.layer_size.width();
        let bytes = |channel: &ChannelDescription| channel.sample_type.bytes_per_sample() * width;
        let start = self.channels()[..channel].iter().map(bytes).sum();
        start..start + bytes(&self.channels()[channel])
    }
}

/// The exr crate refuses a whole header for a codec that it does not know, so another of the same chunk height stands in.
fn header_for_any_codec(attributes: &Attributes, tiled: bool) -> Result<(Header, Option<String>)> {
    let (name, stand_in) = match attributes.byte("compression") {
        None | Some(..=9) => return Ok((codec_header(attributes, tiled)?, None)),
        Some(10) => ("HTJ2K".into(), Compression::DWAB(None)),
        Some(11) => ("HTJ2K".into(), Compression::PIZ),
        Some(12) => ("LJ2K".into(), Compression::DWAB(None)),
        Some(13) => ("ZSTD".into(), Compression::ZIP1),
        Some(code) => (format!("type {code}"), Compression::ZIP1),
    };
    let mut known = attributes.clone();
    known.set("compression", AttributeValue::Compression(stand_in));
    let mut header = codec_header(&known, tiled)?;
    if let Some(AttributeValue::I32(count @ 0..)) = attributes.get("chunkCount") {
        header.chunk_count = count as usize;
    }
    Ok((header, Some(name)))
}

/// Has the exr crate parse just the attributes that describe the pixels, as if they were a file of one flat part.
pub fn codec_header(attributes: &Attributes, tiled: bool) -> Result<Header> {
    let needed = |name: &str| {
        matches!(name, "channels" | "compression" | "dataWindow" | "displayWindow" | "dwaCompressionLevel")
            || (tiled && name == "tiles")
    };
    let version = flags::VERSION | flags::LONG_NAMES | if tiled { flags::TILED } else { 0 };
    let file = [&MAGIC[..], &version.to_le_bytes(), &attributes.filtered(needed).to_bytes()].concat();
    let header = MetaData::read_from_buffered(&file[..], false)?.headers.pop();
    header.filter(|header| !header.channels.list.is_empty()).ok_or_else(|| Error::new("a part has no channels"))
}

fn rect(bounds: IntegerBounds) -> Rect {
    Rect {
        x: bounds.position.x().into(),
        y: bounds.position.y().into(),
        size: Size::new(bounds.size.width(), bounds.size.height()),
    }
}

pub fn bounds(rect: Rect) -> IntegerBounds {
    IntegerBounds::new((rect.x as i32, rect.y as i32), (rect.size.width, rect.size.height))
}
