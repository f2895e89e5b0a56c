//! Turns a picture the right way up, so that outputs need no orientation of their own.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::header::Header;
use crate::Result;
use crate::pixels::{Layout, Pixels, Rect, Size};

/// Applies an orientation as TIFF and Exif number them, from 1 to 8.
pub fn upright(pixels: Pixels, header: &mut Header, orientation: Option<u32>) -> Result<Pixels> {
    let Some(orientation @ 2..=8) = orientation else { return Ok(pixels) };
    let turn = Turn {
        transposes: orientation >= 5,
        from_right: matches!(orientation, 2 | 3 | 7 | 8),
        from_bottom: matches!(orientation, 3 | 4 | 6 | 7),
    };
    let mut layout = pixels.layout();
    if turn.transposes {
        layout.size = Size::new(layout.size.height, layout.size.width);
        header.metadata.dpi = header.metadata.dpi.map(|dpi| dpi * f64::from(header.pixel_aspect));
        header.pixel_aspect = header.pixel_aspect.recip();
        [header.data_window, header.display_window] = [Rect::at_origin(layout.size); 2];
    }
    Pixels::from_rows(pixels.pool(), layout, |y, row| match layout.sample.bytes() {
        1 => turn.fill::<u8>(&pixels, layout, y, row),
        2 => turn.fill::<u16>(&pixels, layout, y, row),
        _ => turn.fill::<u32>(&pixels, layout, y, row),
    })
}

/// How to find an upright pixel among the stored ones: swap its coordinates, then count each from either end.
#[derive(Clone, Copy)]
struct Turn {
    transposes: bool,
    from_right: bool,
    from_bottom: bool,
}

impl Turn {
    fn fill<T: Pod>(self, stored: &Pixels, layout: Layout, y: usize, row: &mut [u8]) {
        let (samples, Size { width, height }): (&[T], _) = (cast_slice(stored.bytes()), stored.size());
        for (channel, line) in cast_slice_mut::<u8, T>(row).chunks_exact_mut(layout.size.width).enumerate() {
            for (x, sample) in line.iter_mut().enumerate() {
                let (x, y) = if self.transposes { (y, x) } else { (x, y) };
                let x = if self.from_right { width - 1 - x } else { x };
                let y = if self.from_bottom { height - 1 - y } else { y };
                *sample = samples[(y * layout.channels + channel) * width + x];
            }
        }
    }
}
