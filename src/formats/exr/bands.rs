//! Decodes a part one band at a time: a chunk of scan lines, or a row of tiles.

use std::sync::Arc;

use exr::compression::Compression;
use exr::meta::attribute::IntegerBounds;

use super::codecs::{DwaDecoder, Inflater, PizDecoder};
use super::container::{Container, Part};
use crate::formats::codec::MAX_DEFLATE_RATIO;
use crate::pixels::{Size, check_room, resize};
use crate::{Error, Result};

/// An allowance, in blocks, for what the exr crate's codecs hold at once.
const CODEC_COPIES: usize = 4;

/// The largest level of a flat part that we can decode.
pub struct Bands {
    container: Arc<Container>,
    /// The part's place in the file.
    index: usize,
    offsets: Vec<u64>,
    /// Rows in each band but the last.
    pub height: usize,
}

/// What a thread keeps between bands.
#[derive(Default)]
pub struct Scratch {
    chunk: Vec<u8>,
    block: Vec<u8>,
    tiled_rows: Vec<u8>,
    zip: Inflater,
    piz: Option<PizDecoder>,
    dwa: Option<DwaDecoder>,
}

impl Bands {
    pub fn new(container: &Arc<Container>, index: usize, max_pixels: u64) -> Result<Self> {
        let part = &container.parts[index];
        part.check_codec()?;
        if part.is_subsampled() {
            return Err(Error::new("subsampled channels are read only as luminance and chroma, in a file of one part")
                .hint("convert it first: exrmetrics FILE --convert -o converted.exr"));
        }
        let size = part.data_window().size.within(max_pixels)?;
        let height = part.band_rows();
        if (part.row_bytes() as u64).saturating_mul(height as u64) > max_pixels.saturating_mul(16).max(1 << 30) {
            return Err(Error::new(format!("{} channels at {size} are over the limit", part.channels().len()))
                .hint("if that is right, raise the limit with --max-pixels"));
        }
        Ok(Self { container: container.clone(), index, offsets: container.offsets(part)?, height })
    }

    pub fn part(&self) -> &Part {
        &self.container.parts[self.index]
    }

    /// The stored rows of a band, which hold one line for every channel of the part.
    pub fn decode<'s>(&self, band: usize, scratch: &'s mut Scratch) -> Result<&'s [u8]> {
        let (width, part_height) = self.part().header.layer_size.into();
        let top = band * self.height;
        let rows = self.height.min(part_height - top);
        if !self.part().header.blocks.has_tiles() {
            let place = [(self.part().data_window().y + top as i64) as i32];
            self.decode_block(band, &place, IntegerBounds::new((0, top as i32), (width, rows)), scratch)?;
            return Ok(&scratch.block);
        }

        let tile_width = self.part().header.max_block_pixel_size().width();
        let across = width.div_ceil(tile_width);
        resize(&mut scratch.tiled_rows, rows * self.part().row_bytes())?;
        for tile in 0..across {
            let left = tile * tile_width;
            let columns = tile_width.min(width - left);
            let area = IntegerBounds::new((left as i32, top as i32), (columns, rows));
            self.decode_block(band * across + tile, &[tile as i32, band as i32, 0, 0], area, scratch)?;
            let (mut from, mut to) = (&scratch.block[..], 0);
            for channel in (0..rows).flat_map(|_| self.part().channels()) {
                let bytes = channel.sample_type.bytes_per_sample();
                let line;
                (line, from) = from.split_at(columns * bytes);
                scratch.tiled_rows[to + left * bytes..][..line.len()].copy_from_slice(line);
                to += width * bytes;
            }
        }
        Ok(&scratch.tiled_rows)
    }

    /// What [`Self::decode`] last gave for this scratch.
    pub fn last_decoded<'s>(&self, scratch: &'s Scratch) -> &'s [u8] {
        if self.part().header.blocks.has_tiles() { &scratch.tiled_rows } else { &scratch.block }
    }

    /// Decodes chunk `index`, which must claim to lie at `place`, into `scratch.block`.
    fn decode_block(&self, index: usize, place: &[i32], area: IntegerBounds, scratch: &mut Scratch) -> Result<()> {
        let header = &self.part().header;
        let start = self.container.read_chunk(self.part(), self.offsets[index], &mut scratch.chunk)?;
        if !scratch
            .chunk
            .as_chunks()
            .0
            .iter()
            .zip(place)
            .all(|(stored, expected)| i32::from_le_bytes(*stored) == *expected)
        {
            return Err(Error::new(format!("chunk {index} is not where the file's table says")));
        }
        let packed = &scratch.chunk[start..];
        let len = area.size.area() * header.channels.bytes_per_pixel;
        let is_zip = matches!(header.compression, Compression::ZIP1 | Compression::ZIP16);
        if is_zip && len as u64 > packed.len() as u64 * MAX_DEFLATE_RATIO {
            return Err(Error::new(format!("chunk {index} is too short for its pixels")));
        }
        let (channels, size) = (self.part().channels(), Size::new(area.size.width(), area.size.height()));
        resize(&mut scratch.block, len)?;
        match header.compression {
            // Any codec stores a chunk as it is when it cannot shrink it.
            _ if packed.len() == len => scratch.block.copy_from_slice(packed),
            _ if is_zip => scratch.zip.inflate(packed, &mut scratch.block)?,
            Compression::PIZ => {
                scratch.piz.get_or_insert_default().decode(packed, channels, size, &mut scratch.block)?
            }
            Compression::DWAA(_) | Compression::DWAB(_) => {
                scratch.dwa.get_or_insert_default().decode(packed, channels, size, &mut scratch.block)?
            }
            codec => {
                check_room(CODEC_COPIES * len)?;
                scratch.block = codec.decompress_image_section_from_le(header, packed.to_vec(), area, false)?;
            }
        }
        Ok(())
    }
}
