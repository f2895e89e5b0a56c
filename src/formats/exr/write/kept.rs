//! The channels that a rewritten part keeps, decoded a band at a time as they are written again.

use std::sync::Arc;

use crate::Result;
use crate::formats::exr::bands::{Bands, Scratch};
use crate::formats::exr::container::{Container, Part};
use crate::pixels::Rect;

pub struct Kept<'a> {
    part: &'a Part,
    bands: Bands,
    /// Where each channel lies in a row.
    lines: Vec<std::ops::Range<usize>>,
}

/// The band that a thread decoded last.
#[derive(Default)]
pub struct LastBand {
    index: Option<usize>,
    scratch: Scratch,
}

impl<'a> Kept<'a> {
    pub fn new(container: &'a Arc<Container>, index: usize, max_pixels: u64) -> Result<Self> {
        let part = &container.parts[index];
        let lines = (0..part.channels().len()).map(|channel| part.line(channel)).collect();
        Ok(Self { part, bands: Bands::new(container, index, max_pixels)?, lines })
    }

    /// How many rows are decoded together.
    pub fn band_rows(&self) -> usize {
        self.bands.height
    }

    /// The bytes that a thread holds to decode them.
    pub fn scratch_bytes(&self) -> u64 {
        self.part.scratch_bytes()
    }

    /// Appends row `y` of `window` in one channel. What lies outside the part's own window is zero.
    pub fn append(
        &self,
        channel: usize,
        window: Rect,
        y: usize,
        last: &mut LastBand,
        block: &mut Vec<u8>,
    ) -> Result<()> {
        let place = self.part.data_window().relative_to(window);
        let bytes = self.part.channels()[channel].sample_type.bytes_per_sample();
        let end = block.len() + window.size.width * bytes;
        if let Some(y) = y.checked_sub(place.y as usize).filter(|&y| y < place.size.height) {
            let band = y / self.band_rows();
            if last.index.take() != Some(band) {
                self.bands.decode(band, &mut last.scratch)?;
            }
            last.index = Some(band);
            let row = &self.bands.last_decoded(&last.scratch)[y % self.band_rows() * self.part.row_bytes()..];
            block.resize(block.len() + place.x as usize * bytes, 0);
            block.extend_from_slice(&row[self.lines[channel].clone()]);
        }
        block.resize(end, 0);
        Ok(())
    }
}
