//! Lays tiles and their labels out.

use font8x8::UnicodeFonts;

use crate::Result;
use crate::color::ColorSpace;
use crate::image::Image;
use crate::pixels::Size;

/// The font's side, and the space around tiles and labels, in the font's own pixels.
const GLYPH: usize = 8;
const MARGIN: usize = 3;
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
    let characters = largest(|tile| tile.1.iter().map(|line| line.chars().count()).max().unwrap_or(0)).min(48);
    let zoom = (width / (GLYPH * characters.max(28))).clamp(1, 4);
    let (margin, line_height) = (MARGIN * zoom, (GLYPH + MARGIN) * zoom);
    let cell = Size::new(
        width.max(characters * GLYPH) + margin,
        height + margin + line_height * largest(|tile| tile.1.len()) + margin,
    );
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
            page.print(text.chars().take(characters), [left, top + height + margin + line * line_height], zoom);
        }
    }
    Image::from_rgba(page.size, &page.pixels, ColorSpace::LINEAR_REC709)
}

impl Page {
    fn print(&mut self, text: impl Iterator<Item = char>, [left, top]: [usize; 2], zoom: usize) {
        for (place, character) in text.enumerate() {
            let glyph = |c| font8x8::BASIC_FONTS.get(c).or(font8x8::LATIN_FONTS.get(c)).or(font8x8::GREEK_FONTS.get(c));
            let rows = glyph(character).filter(|_| !character.is_control()).or(glyph('?')).unwrap_or_default();
            for (x, y) in (0..GLYPH * zoom)
                .flat_map(|y| (0..GLYPH * zoom).map(move |x| (x, y)))
                .filter(|(x, y)| rows[y / zoom] >> (x / zoom) & 1 == 1)
            {
                self.pixels[(top + y) * self.size.width + left + place * GLYPH * zoom + x] = [INK, INK, INK, 1.0];
            }
        }
    }
}
