//! Text in a real font, as coverage.

use std::path::Path;

use ab_glyph::{Font as _, FontArc, Glyph, PxScale, ScaleFont, point};

use crate::{Error, Result};

/// Fonts that hold all of Unicode take a third of this.
const MAX_FONT_BYTES: u64 = 1 << 27;

#[derive(Clone, Debug)]
pub struct Font(FontArc);

impl Font {
    /// Hack, whose digits are all equally wide, so that a counter stands still.
    pub fn built_in() -> Self {
        Self(FontArc::try_from_slice(epaint_default_fonts::HACK_REGULAR).expect("it is a font"))
    }

    /// A TrueType or OpenType file, and a hash of it.
    pub fn read(path: &Path) -> Result<(Self, u128)> {
        let refusal = || Error::new("this is not a TrueType or OpenType font").hint("give a .ttf or .otf file");
        let bytes = (path.metadata()?.len() <= MAX_FONT_BYTES).then(|| std::fs::read(path)).ok_or_else(refusal)??;
        let digest = xxhash_rust::xxh3::xxh3_128(&bytes);
        Ok((Self(FontArc::try_from_vec(bytes).map_err(|_| refusal())?), digest))
    }

    /// The glyphs of one line from a left edge of 0, and its width. `scale` is the line's height as the pixels across
    /// and down that it would take.
    fn set(&self, line: &str, [x, y]: [f32; 2]) -> (Vec<Glyph>, f32) {
        let (font, mut glyphs, mut width) = (self.0.as_scaled(PxScale { x, y }), Vec::<Glyph>::new(), 0.0);
        for glyph in
            line.chars().map(|character| font.scaled_glyph(if character.is_control() { ' ' } else { character }))
        {
            width += glyphs.last().map_or(0.0, |last| font.kern(last.id, glyph.id));
            let position = point(width, font.ascent());
            width += font.h_advance(glyph.id);
            glyphs.push(Glyph { position, ..glyph });
        }
        (glyphs, width)
    }

    pub fn width(&self, line: &str, scale: [f32; 2]) -> f32 {
        self.set(line, scale).1
    }

    /// Calls `cover` with each pixel that a line touches, and how much of it. `corner` is the line's top left.
    pub fn draw(&self, line: &str, scale: [f32; 2], corner: [f32; 2], mut cover: impl FnMut([usize; 2], f32)) {
        for mut glyph in self.set(line, scale).0 {
            // On a whole row, the baseline is sharp.
            glyph.position = point(glyph.position.x + corner[0], (glyph.position.y + corner[1]).round());
            let Some(outline) = self.0.outline_glyph(glyph) else { continue };
            let start = outline.px_bounds().min;
            outline.draw(|x, y, share| {
                let [x, y] = [start.x + x as f32, start.y + y as f32];
                if x >= 0.0 && y >= 0.0 {
                    cover([x as usize, y as usize], share.min(1.0));
                }
            });
        }
    }
}
