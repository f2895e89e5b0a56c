//! Compresses a part's scan lines on many threads, and hands the chunks over in order.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use exr::compression::Compression as Codec;
use exr::meta::attribute::{ChannelDescription, IntegerBounds};
use rayon::prelude::*;

use super::kept::{Kept, LastBand};
use crate::Result;
use crate::formats::exr::codecs::Deflater;
use crate::formats::exr::scratch::{scratch_bytes, threads_for};
use crate::image::{Compression, Image};
use crate::pixels::Rect;
use crate::turns::Turns;

/// A thread encodes at least so many rows before it waits for its turn to write.
const FEWEST_ROWS: usize = 16;

/// Where a written channel's values come from.
pub enum Values<'a> {
    /// Red, green, blue or alpha of an image, counted from 0.
    Result(&'a Image, usize),
    /// This channel of the old part.
    Kept(usize),
}

pub type Channels<'a> = Vec<(ChannelDescription, Values<'a>)>;

pub struct ScanLines<'a> {
    pub header: exr::meta::header::Header,
    pub channels: Channels<'a>,
    pub window: Rect,
    pub kept: Option<Kept<'a>>,
    pub compression: Compression,
}

/// What a thread keeps between chunks.
struct Scratch {
    deflater: Deflater,
    last_band: LastBand,
    block: Vec<u8>,
}

/// The bytes that a thread needs to write rows of this length, for which it decodes bands of `kept_rows`.
pub fn writing_scratch(codec: Codec, row_bytes: usize, kept_rows: usize) -> u64 {
    let rows = codec.scan_lines_per_block();
    scratch_bytes(codec, row_bytes, rows) + (row_bytes * (FEWEST_ROWS.max(kept_rows).saturating_sub(rows))) as u64
}

impl ScanLines<'_> {
    pub fn encode(&self, write: impl FnMut(&[u8]) -> Result<()> + Send) -> Result<()> {
        let (codec, height) = (self.header.compression, self.window.size.height);
        let chunk_rows = codec.scan_lines_per_block();
        // A thread takes whole bands of the old part where it can, so that none is decoded twice.
        let kept_rows = self.kept.as_ref().map_or(0, Kept::band_rows);
        let run_rows = kept_rows.max(FEWEST_ROWS).next_multiple_of(chunk_rows);
        let runs = height.div_ceil(run_rows);
        let row_bytes = self.window.size.width * self.header.channels.bytes_per_pixel;
        let bytes_each =
            writing_scratch(codec, row_bytes, kept_rows) + self.kept.as_ref().map_or(0, Kept::scratch_bytes);

        let (next, turns, write) = (AtomicUsize::new(0), Turns::default(), Mutex::new(write));
        let encode_run = |scratch: &mut Scratch, run: usize| {
            let turn = turns.take(run);
            let tops = (run * run_rows..height.min((run + 1) * run_rows)).step_by(chunk_rows);
            let chunks = tops.map(|top| self.chunk(top..height.min(top + chunk_rows), scratch));
            let chunks: Vec<_> = chunks.collect::<Result<_>>()?;
            turn.wait();
            let mut write = write.lock().unwrap_or_else(PoisonError::into_inner);
            chunks.iter().try_for_each(|chunk| write(chunk))
        };
        let threads = threads_for(bytes_each, (row_bytes * height) as u64).min(runs);
        (0..threads).into_par_iter().with_max_len(1).try_for_each(|_| {
            let deflater = Deflater::new(self.compression.deflater());
            let mut scratch = Scratch { deflater, last_band: LastBand::default(), block: Vec::new() };
            let mut own_runs =
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&run| run < runs);
            own_runs
                .try_for_each(|run| encode_run(&mut scratch, run))
                .inspect_err(|_| next.store(runs, Ordering::Relaxed))
        })
    }

    fn chunk(&self, rows: Range<usize>, Scratch { deflater, last_band, block }: &mut Scratch) -> Result<Vec<u8>> {
        let Self { header, window, .. } = self;
        let area = IntegerBounds::new((0, rows.start as i32), (window.size.width, rows.len()));
        block.clear();
        block.try_reserve_exact(area.size.area() * header.channels.bytes_per_pixel).map_err(std::io::Error::from)?;
        for (y, (_, values)) in rows.clone().flat_map(|y| self.channels.iter().map(move |channel| (y, channel))) {
            match *values {
                Values::Result(image, role) => append(image, role, *window, y, block),
                Values::Kept(channel) => {
                    self.kept.as_ref().expect("they come from a part").append(channel, *window, y, last_band, block)?
                }
            }
        }
        let packed = match header.compression {
            Codec::ZIP1 | Codec::ZIP16 => deflater.deflate(block)?,
            codec => &codec.compress_image_section_to_le(header, std::mem::take(block), area)?,
        };
        let top = (window.y + rows.start as i64) as i32;
        Ok([&top.to_le_bytes()[..], &(packed.len() as u32).to_le_bytes(), packed].concat())
    }
}

/// Appends row `y` of `window` in one of an image's channels. What lies outside the image is zero.
fn append(image: &Image, role: usize, window: Rect, y: usize, block: &mut Vec<u8>) {
    let (layout, place) = (image.pixels.layout(), image.header.data_window.relative_to(window));
    let (bytes, start) = (layout.sample.bytes(), block.len());
    let (left, right) = (place.x.max(0), place.right().min(window.size.width as i64));
    if (place.y..place.bottom()).contains(&(y as i64)) && left < right {
        let columns = (left - place.x) as usize * bytes..(right - place.x) as usize * bytes;
        block.resize(start + left as usize * bytes, 0);
        match layout.channel_for(role) {
            Some(channel) => {
                block.extend_from_slice(&image.pixels.line((y as i64 - place.y) as usize, channel)[columns])
            }
            None => {
                let mut missing = vec![0u32; columns.len().div_ceil(4)];
                layout.sample.fill(bytemuck::cast_slice_mut(&mut missing), f32::from(role == 3));
                block.extend_from_slice(&bytemuck::cast_slice(&missing)[..columns.len()]);
            }
        }
    }
    block.resize(start + window.size.width * bytes, 0);
}
