//! Text that may differ from frame to frame: what it says, and its pixels.

mod template;

use crate::Result;
use crate::graph::Drawing;
use crate::lettering::Font;
use crate::pixels::{Layout, Pixels, Pool, Sample};
pub use template::{Facts, Template};

/// The space between the text and the edge of its backing, and between that and the frame's, in heights of a line.
pub const PADDING: f32 = 0.25;
pub const MARGIN: f32 = 0.5;

#[derive(Debug)]
pub struct Caption {
    pub template: Template,
    pub font: Font,
    /// Where the lines lie across the drawing, from 0 at the left to 1 at the right.
    pub across: f32,
}

impl Caption {
    pub fn text(&self, facts: &Facts) -> Result<String> {
        self.template.filled(facts)
    }

    /// Red is the letters and green their backing. Text that is too long for the drawing is made smaller.
    pub fn draw(&self, text: &str, Drawing { size, scale, .. }: &Drawing, pool: &Pool) -> Result<Pixels> {
        let layout = Layout { size: *size, channels: 2, sample: Sample::U8 };
        let mut pixels = Pixels::allocate(pool, layout)?;
        let bytes = pixels.bytes_mut();
        bytes.fill(0);
        let padding = PADDING * scale[0];
        let cells = text.split('\n').enumerate().flat_map(|(number, line)| {
            let count = line.split('\t').count();
            line.split('\t').enumerate().map(move |(column, cell)| (number, cell, column, count))
        });
        for (number, line, column, count) in cells.filter(|(_, cell, ..)| !cell.trim().is_empty()) {
            let (inset, across) = if count == 1 { (MARGIN * scale[0] + padding, self.across) } else { (padding, 0.5) };
            let cell_width = size.width as f32 / count as f32;
            let room = (cell_width - 2.0 * inset).max(1.0);
            let own = scale.map(|side| side * (room / self.font.width(line, *scale)).min(1.0));
            let (width, top) = (self.font.width(line, own), (number as f32 + PADDING) * scale[1]);
            let left = (column as f32 * cell_width + inset + across * (room - width)).round();
            let columns =
                ((left - padding) as usize).min(size.width)..((left + width + padding).ceil() as usize).min(size.width);
            let rows = (top - PADDING * scale[1]) as usize
                ..((top + (1.0 + PADDING) * scale[1]).ceil() as usize).min(size.height);
            rows.for_each(|y| bytes[(2 * y + 1) * size.width..][columns.clone()].fill(u8::MAX));
            self.font.draw(line, own, [left, top + (scale[1] - own[1]) / 2.0], |[x, y], share| {
                if x < size.width && y < size.height {
                    let ink = &mut bytes[2 * y * size.width + x];
                    *ink = ink.saturating_add((share * 255.0).round() as u8);
                }
            });
        }
        Ok(pixels)
    }
}
