//! Brings a layer's channels together, from whichever parts hold them.

use std::ops::Range;

use exr::meta::attribute::SampleType;
use rayon::prelude::*;

use super::bands::{Bands, Scratch};
use super::basics::sample_of;
use super::layers::Channel;
use super::origin::Origin;
use crate::Result;
use crate::image::for_each_band;
use crate::pixels::{Layout, Pixels, Rect, Sample};

/// The channels of a layer that lie in one part.
pub struct Picker {
    /// Where the part lies in the layer.
    place: Rect,
    stored_row_bytes: usize,
    /// For each channel: which it becomes, where it lies in a stored row, and as what.
    lines: Vec<(usize, Range<usize>, SampleType)>,
}

fn fills_window(origin: &Origin, channel: &Channel) -> bool {
    origin.container.parts[channel.part].data_window() == origin.data_window
}

/// Whether the file has a value for every sample of the layer.
pub fn is_complete(origin: &Origin, layout: Layout) -> bool {
    let has_colour = !origin.roles.colour[..layout.channels.min(3)].contains(&None);
    has_colour && origin.roles.channels().all(|(_, channel)| fills_window(origin, channel))
}

/// Whether the layer has an alpha that could be 1 everywhere, or none.
pub fn may_be_opaque(origin: &Origin) -> bool {
    origin.roles.alpha.iter().all(|alpha| fills_window(origin, alpha) && origin.stored_type(alpha) != SampleType::U32)
}

/// Decodes a layer whole. An alpha that is 1 everywhere, as that of most renders is, is left out.
pub fn decode(origin: &Origin, layout: Layout, components: usize) -> Result<Pixels> {
    if may_be_opaque(origin)
        && let Some(pixels) = decode_as(origin, Layout { channels: components, ..layout })?
    {
        return Ok(pixels);
    }
    Ok(decode_as(origin, layout)?.expect("it has room for every channel"))
}

/// `None` if `layout` has no room for an alpha that matters.
fn decode_as(origin: &Origin, layout: Layout) -> Result<Option<Pixels>> {
    let open = |part: usize| Ok((Bands::new(&origin.container, part, origin.max_pixels)?, Picker::new(origin, part)));
    let parts: Vec<_> = origin.roles.parts().into_iter().map(open).collect::<Result<_>>()?;
    let mut pixels = Pixels::allocate(&origin.container.source.pool, layout)?;
    if !is_complete(origin, layout) {
        pixels.rows_mut().for_each(|row| row.fill(0));
    }
    for (bands, picker) in &parts {
        let rows = picker.place.y as usize * layout.row_bytes()..picker.place.bottom() as usize * layout.row_bytes();
        let each_band = pixels.bytes_mut()[rows].chunks_mut(bands.height * layout.row_bytes());
        let fill =
            |scratch: &mut Scratch, band, rows: &mut [u8]| Ok(picker.take(bands.decode(band, scratch)?, layout, rows));
        if !for_each_band(each_band, bands.part().decoding_threads(), Scratch::default, fill)? {
            return Ok(None);
        }
    }
    Ok(Some(pixels))
}

impl Picker {
    pub fn new(origin: &Origin, index: usize) -> Self {
        let part = &origin.container.parts[index];
        let own = origin.roles.channels().filter(|(_, channel)| channel.part == index);
        Self {
            place: part.data_window().relative_to(origin.data_window),
            stored_row_bytes: part.row_bytes(),
            lines: own.map(|(role, channel)| (role, part.line(channel.index), origin.stored_type(channel))).collect(),
        }
    }

    /// Whether stored rows hold no alpha but 1.
    fn is_opaque(&self, stored: &[u8]) -> bool {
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
