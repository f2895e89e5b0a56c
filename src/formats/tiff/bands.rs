//! Has the tiff crate decode a picture's channels as they are stored, on all threads.
//!
//! Some faults of tiff 0.11 are worked round here. It scrambles RGB that has further channels and refuses palettes, so
//! it is shown every picture as plain bands of grey. It fails on tiles that the picture only partly fills, if they are
//! planar or LZW, so it is shown a size of whole tiles. And it stops inflating before the checksum, which is verified
//! here.

use std::io::BufReader;

use positioned_io::SizeCursor;
use rayon::prelude::*;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, PlanarConfiguration, Tag};

use super::errors::failed;
use super::patched::{Patched, Tiff};
use super::samples::Stored;
use crate::formats::codec::MAX_DEFLATE_RATIO;
use crate::formats::source::Source;
use crate::pixels::{Layout, Pixels, Size, resize};
use crate::{Error, Result};

type BandDecoder<'a> = Decoder<BufReader<SizeCursor<&'a Patched<'a>>>>;

/// How a picture is cut into strips or tiles.
pub struct Chunks<'a> {
    file: Patched<'a>,
    stored: Stored,
    size: Size,
    chunk_size: Size,
    /// How many samples a pixel has within a chunk: 1 if each channel has chunks of its own.
    interleaved: usize,
    /// Where each chunk lies and how long it is.
    extents: Vec<(u64, u64)>,
    is_deflated: bool,
}

impl<'a> Chunks<'a> {
    pub fn new(source: &'a Source, decoder: &mut Tiff, stored: Stored, max_pixels: u64) -> Result<Self> {
        let sides = |(width, height): (u32, u32)| Size::new(width as usize, height as usize);
        let size = sides(decoder.dimensions().map_err(failed)?).within(max_pixels)?;
        let mut chunk_size = sides(decoder.chunk_dimensions());
        let tags = match decoder.get_chunk_type() {
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
            ChunkType::Strip => {
                chunk_size.height = chunk_size.height.min(size.height);
                [Tag::StripOffsets, Tag::StripByteCounts]
            }
        };
        let [offsets, lengths] = tags.map(|tag| decoder.get_tag_u64_vec(tag).map_err(failed));
        let mut number = |tag| decoder.find_tag_unsigned::<u16>(tag).map_err(failed);
        let is_planar = number(Tag::PlanarConfiguration)? == Some(PlanarConfiguration::Planar.to_u16());
        let interleaved = if is_planar { 1 } else { number(Tag::SamplesPerPixel)?.unwrap_or(1).into() };
        let compression = number(Tag::Compression)?.map(CompressionMethod::from_u16_exhaustive);
        if chunk_size.area().saturating_mul(interleaved as u64) > max_pixels.saturating_mul(8).max(1 << 24) {
            return Err(Error::new(format!("a chunk of {interleaved} channels at {chunk_size} is over the limit"))
                .hint("if that is right, raise the limit with --max-pixels"));
        }
        let mut file = Patched::new(source);
        file.set(decoder, Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero.to_u16().into())?;
        if decoder.get_chunk_type() == ChunkType::Tile {
            file.set(decoder, Tag::ImageWidth, size.width.next_multiple_of(chunk_size.width) as u32)?;
            file.set(decoder, Tag::ImageLength, size.height.next_multiple_of(chunk_size.height) as u32)?;
        }
        Ok(Self {
            file,
            extents: offsets?.into_iter().zip(lengths?).collect(),
            is_deflated: matches!(compression, Some(CompressionMethod::Deflate | CompressionMethod::OldDeflate)),
            stored,
            size,
            chunk_size,
            interleaved,
        })
    }

    /// Decodes these of the file's channels, in this order.
    pub fn decode(&self, channels: &[usize]) -> Result<Pixels> {
        let layout = Layout { size: self.size, channels: channels.len(), sample: self.stored.sample() };
        let mut pixels = Pixels::allocate(&self.file.source.pool, layout)?;
        let bands = pixels.bytes_mut().par_chunks_mut(self.chunk_size.height * layout.row_bytes()).enumerate();
        // Each thread parses the directory again, so it takes many bands at a time.
        let bands = bands.with_min_len(self.size.height.div_ceil(self.chunk_size.height) / 32);
        let open = || {
            let decoder = Decoder::new(BufReader::new(SizeCursor::new(&self.file))).map_err(failed);
            (decoder.map(|decoder| decoder.with_limits(Limits::unlimited())), Vec::new())
        };
        let results = bands.map_init(open, |(decoder, chunk), (band, rows)| {
            self.fill_band(decoder.as_mut().map_err(|error| error.clone())?, chunk, band, channels, layout, rows)
        });
        // Collecting twice makes the error that is reported the first one.
        results.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
        Ok(pixels)
    }

    fn fill_band(
        &self,
        decoder: &mut BandDecoder,
        chunk: &mut Vec<u8>,
        band: usize,
        channels: &[usize],
        layout: Layout,
        rows: &mut [u8],
    ) -> Result<()> {
        let [across, down] = [0, 1].map(|axis| self.size.sides()[axis].div_ceil(self.chunk_size.sides()[axis]));
        for column in 0..across {
            let left = column * self.chunk_size.width;
            let width = self.chunk_size.width.min(self.size.width - left);
            let columns = left * layout.sample.bytes()..(left + width) * layout.sample.bytes();
            let mut decoded = None;
            for (place, &channel) in channels.iter().enumerate() {
                let index = (channel / self.interleaved * down + band) * across + column;
                if decoded.replace(index) != Some(index) {
                    self.read_chunk(decoder, index, chunk)?;
                }
                let stored_rows = chunk.chunks(self.stored.bytes_of(self.chunk_size.width * self.interleaved));
                for (stored, row) in stored_rows.zip(rows.chunks_exact_mut(layout.row_bytes())) {
                    let line = &mut row[place * layout.line_bytes()..][columns.clone()];
                    self.stored.pick(stored, channel % self.interleaved, self.interleaved, line);
                }
            }
        }
        Ok(())
    }

    fn read_chunk(&self, decoder: &mut BandDecoder, index: usize, chunk: &mut Vec<u8>) -> Result<()> {
        let (offset, len) = self.extents[index];
        let whole = self.stored.bytes_of(self.chunk_size.width * self.interleaved) * self.chunk_size.height;
        if self.is_deflated {
            let packed = self.file.source.read(offset, len)?;
            resize(chunk, whole.min((len * MAX_DEFLATE_RATIO) as usize))?;
            if libdeflater::Decompressor::new().zlib_decompress(&packed, chunk).is_err() {
                return Err(Error::new(format!("chunk {index} is corrupt")));
            }
        }
        resize(chunk, whole)?;
        decoder.read_chunk_bytes(index as u32, chunk).map_err(failed)
    }
}
