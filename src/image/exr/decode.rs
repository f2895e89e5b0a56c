//! Brings a layer's channels together, from whichever parts hold them.

use std::ops::Range;

use exr::meta::attribute::SampleType;
use rayon::prelude::*;

use super::bands::Bands;
use super::layers::Channel;
use super::{Origin, sample_of};
use crate::Result;
use crate::image::{Layout, Pixels, Rect, Sample};

pub struct Decoder<'a> {
    pub parts: Vec<PartDecoder<'a>>,
    /// Whether the file has a value for every sample of the layer.
    pub is_complete: bool,
    /// Whether it has an alpha that could be 1 everywhere, or none.
    pub may_be_opaque: bool,
}

/// The channels of the layer that lie in one part.
pub struct PartDecoder<'a> {
    pub bands: Bands<'a>,
    /// Where the part lies in the layer.
    place: Rect,
    stored_row_bytes: usize,
    /// For each channel: which it becomes, where it lies in a stored row, and as what.
    lines: Vec<(usize, Range<usize>, SampleType)>,
}

impl<'a> Decoder<'a> {
    pub fn new(origin: &'a Origin) -> Result<Self> {
        let Origin { container, roles, data_window, max_pixels, .. } = origin;
        let fills_window = |channel: &Channel| container.parts[channel.part].data_window() == *data_window;
        let stored_type = |channel: &Channel| container.parts[channel.part].channels()[channel.index].sample_type;
        let open = |index: usize| {
            let part = &container.parts[index];
            let own = roles.channels().filter(|(_, channel)| channel.part == index);
            Ok(PartDecoder {
                bands: Bands::new(container, part, *max_pixels)?,
                place: part.data_window().relative_to(*data_window),
                stored_row_bytes: part.row_bytes(),
                lines: own.map(|(role, channel)| (role, part.line(channel.index), stored_type(channel))).collect(),
            })
        };
        Ok(Self {
            parts: roles.parts().into_iter().map(open).collect::<Result<_>>()?,
            is_complete: !roles.colour.contains(&None) && roles.channels().all(|(_, channel)| fills_window(channel)),
            may_be_opaque: roles.alpha.iter().all(|alpha| fills_window(alpha) && stored_type(alpha) != SampleType::U32),
        })
    }

    /// Leaves out alpha that is 1 everywhere, as that of most renders is. Where it is not, that soon shows.
    pub fn decode(&self, layout: Layout) -> Result<Pixels> {
        if self.may_be_opaque
            && let Some(pixels) = self.decode_as(Layout { channels: 3, ..layout })?
        {
            return Ok(pixels);
        }
        Ok(self.decode_as(layout)?.expect("it has room for every channel"))
    }

    /// `None` if `layout` has no room for an alpha that matters.
    fn decode_as(&self, layout: Layout) -> Result<Option<Pixels>> {
        let mut pixels = Pixels::allocate(layout)?;
        if !self.is_complete {
            pixels.rows_mut().for_each(|row| row.fill(0));
        }
        for part in &self.parts {
            let rows = part.place.y as usize * layout.row_bytes()..part.place.bottom() as usize * layout.row_bytes();
            let take = |stored: &[u8], rows: &mut [u8]| part.take(stored, layout, rows);
            if !part.bands.fill(&mut pixels.bytes_mut()[rows], layout.row_bytes(), take)? {
                return Ok(None);
            }
        }
        Ok(Some(pixels))
    }
}

impl PartDecoder<'_> {
    /// Whether stored rows hold no alpha but 1.
    pub fn is_opaque(&self, stored: &[u8]) -> bool {
        self.lines.iter().filter(|(role, ..)| *role == 3).all(|(_, line, stored_type)| {
            stored
                .chunks_exact(self.stored_row_bytes)
                .all(|row| sample_of(*stored_type).is_all_ones(&row[line.clone()]))
        })
    }

    /// Copies its channels from stored rows, unless `layout` has no room for an alpha that matters.
    pub fn take(&self, stored: &[u8], layout: Layout, rows: &mut [u8]) -> bool {
        let bytes = layout.sample.bytes();
        let columns = self.place.x as usize * bytes..self.place.right() as usize * bytes;
        for (stored, row) in stored.chunks_exact(self.stored_row_bytes).zip(rows.chunks_exact_mut(layout.row_bytes())) {
            for (role, from, stored_type) in self.lines.iter().filter(|(role, ..)| *role < layout.channels) {
                let line = &mut row[role * layout.line_bytes()..][columns.clone()];
                copy_line(&stored[from.clone()], *stored_type, line, layout.sample);
            }
        }
        layout.channels == 4 || self.is_opaque(stored)
    }
}

fn copy_line(stored: &[u8], stored_type: SampleType, line: &mut [u8], sample: Sample) {
    if stored_type == SampleType::U32 {
        // An odd number of halves earlier in the row leaves these unaligned.
        let values: &mut [f32] = bytemuck::cast_slice_mut(line);
        let numbers = stored.as_chunks().0.iter().map(|bytes| u32::from_ne_bytes(*bytes));
        values.iter_mut().zip(numbers).for_each(|(value, number)| *value = number as f32);
    } else {
        sample_of(stored_type).convert(stored, sample, line);
    }
}
