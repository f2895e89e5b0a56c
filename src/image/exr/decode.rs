//! Brings a layer's channels together, from whichever parts hold them.

use exr::meta::attribute::SampleType;
use rayon::prelude::*;

use super::bands::Bands;
use super::container::Container;
use super::layers::{Channel, Roles};
use super::sample_of;
use crate::Result;
use crate::image::{Layout, Pixels, Rect, Sample};

pub struct Decoder<'a> {
    pub container: &'a Container,
    pub roles: &'a Roles,
    /// Holds the data windows of all those parts.
    pub window: Rect,
}

impl Decoder<'_> {
    /// Leaves out alpha that is 1 everywhere, as that of most renders is. Where it is not, that soon shows.
    pub fn decode(&self, layout: Layout, max_pixels: u64) -> Result<Pixels> {
        let open = |part: usize| Ok((part, Bands::new(self.container, &self.container.parts[part], max_pixels)?));
        let parts = self.roles.parts().into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let may_be_opaque = |alpha: &Channel| self.fills_window(alpha) && self.stored_type(alpha) != SampleType::U32;
        if self.roles.alpha.as_ref().is_some_and(may_be_opaque)
            && let Some(pixels) = self.decode_as(&parts, Layout { channels: 3, ..layout })?
        {
            return Ok(pixels);
        }
        Ok(self.decode_as(&parts, layout)?.expect("it has room for every channel"))
    }

    fn fills_window(&self, channel: &Channel) -> bool {
        self.container.parts[channel.part].data_window() == self.window
    }

    fn stored_type(&self, channel: &Channel) -> SampleType {
        self.container.parts[channel.part].channels()[channel.index].sample_type
    }

    /// `None` if `layout` has no room for an alpha that matters.
    fn decode_as(&self, parts: &[(usize, Bands)], layout: Layout) -> Result<Option<Pixels>> {
        let mut pixels = Pixels::allocate(layout)?;
        if self.roles.colour.contains(&None) || !self.roles.channels().all(|(_, channel)| self.fills_window(channel)) {
            pixels.rows_mut().for_each(|row| row.fill(0));
        }
        for (index, bands) in parts {
            let part = &self.container.parts[*index];
            let place = part.data_window().relative_to(self.window);
            let columns = place.x as usize * layout.sample.bytes()..place.right() as usize * layout.sample.bytes();
            let own = self.roles.channels().filter(|(_, channel)| channel.part == *index);
            let lines: Vec<_> =
                own.map(|(role, channel)| (role, part.line(channel.index), self.stored_type(channel))).collect();
            let take_row = |(stored, row): (&[u8], &mut [u8])| {
                lines.iter().all(|(role, from, stored_type)| {
                    let (stored, line) = (&stored[from.clone()], row.chunks_exact_mut(layout.line_bytes()).nth(*role));
                    let Some(line) = line else { return sample_of(*stored_type).is_all_ones(stored) };
                    copy_line(stored, *stored_type, &mut line[columns.clone()], layout.sample);
                    true
                })
            };
            let rows = place.y as usize * layout.row_bytes()..place.bottom() as usize * layout.row_bytes();
            let is_filled = bands.fill(&mut pixels.bytes_mut()[rows], layout.row_bytes(), |stored, rows| {
                stored.chunks_exact(part.row_bytes()).zip(rows.chunks_exact_mut(layout.row_bytes())).all(take_row)
            })?;
            if !is_filled {
                return Ok(None);
            }
        }
        Ok(Some(pixels))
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
