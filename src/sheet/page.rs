//! Lays tiles and their labels out.

use crate::Result;
use crate::color::ColorSpace;
use crate::image::Image;
use crate::lettering::Font;
use crate::pixels::Size;

/// The heights of a line of a label, in pixels.
const LINE_HEIGHTS: std::ops::RangeInclusive<usize> = 14..=40;
/// A longer label is made smaller, rather than the cells wider.
const WIDEST_LABEL_IN_LINES: f32 = 16.0;
const BACKGROUND: f32 = 0.012;
const INK: f32 = 0.8;

/// A page of linear, opaque pixels.
struct Page {
    size: Size,
    pixels: Vec<[f32; 4]>,
}

/// Each pixel of a tile is `enlargement` times as wide and tall.
pub fn lay_out(tiles: &[(Image, Vec<String>)], columns: usize, enlargement: usize, max_pixels: u64) -> Result<Image> {
    let largest = |measure: fn(&(Image, Vec<String>)) -> usize| tiles.iter().map(measure).max().unwrap_or(0);
    let (width, height) =
        (enlargement * largest(|tile| tile.0.size().width), enlargement * largest(|tile| tile.0.size().height));
    let (font, line_height) = (Font::built_in(), (width / 24).clamp(*LINE_HEIGHTS.start(), *LINE_HEIGHTS.end()));
    let (margin, scale) = (line_height / 3, [line_height as f32; 2]);
    let widest = tiles.iter().flat_map(|tile| &tile.1).map(|line| font.width(line, scale)).fold(0.0, f32::max);
    let room = width.max(widest.min(WIDEST_LABEL_IN_LINES * line_height as f32).ceil() as usize);
    let cell = Size::new(room + margin, height + line_height * largest(|tile| tile.1.len()) + 2 * margin);
    let size = Size::new(columns * cell.width + margin, tiles.len().div_ceil(columns) * cell.height + margin)
        .within(max_pixels)?;

    let mut page = Page { size, pixels: vec![[BACKGROUND, BACKGROUND, BACKGROUND, 1.0]; size.area() as usize] };
    for (index, (image, label)) in tiles.iter().enumerate() {
        let [left, top] = [margin + index % columns * cell.width, margin + index / columns * cell.height];
        let (pixels, own) = (image.to_rgba(), image.size());
        for y in 0..own.height * enlargement {
            let (under, row) = (
                &mut page.pixels[(top + y) * size.width + left..],
                &pixels[y / enlargement * own.width..][..own.width],
            );
            under
                .chunks_mut(enlargement)
                .zip(row)
                .for_each(|(under, &[red, green, blue, _])| under.fill([red, green, blue, 1.0]));
        }
        for (line, text) in label.iter().enumerate() {
            let fitting = scale.map(|side| side * (room as f32 / font.width(text, scale)).min(1.0));
            let corner = [left, top + height + margin / 2 + line * line_height].map(|offset| offset as f32);
            font.draw(text, fitting, corner, |pixel, share| page.ink(pixel, share));
        }
    }
    Image::from_rgba(page.size, &page.pixels, ColorSpace::LINEAR_REC709)
}

impl Page {
    fn ink(&mut self, [x, y]: [usize; 2], share: f32) {
        if let Some(pixel) = self.pixels.get_mut(y * self.size.width + x) {
            // Squared, since light letters on a dark ground would look bold if their edges were blended as light.
            pixel[..3].iter_mut().for_each(|value| *value += (INK - *value) * share * share);
        }
    }
}
