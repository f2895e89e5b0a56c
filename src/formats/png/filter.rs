//! Turns rows into what is left after predicting each byte from its neighbours.

use std::ops::Range;

use fearless_simd::dispatch;

use super::chunks::swap_to_big_endian;
use crate::Result;
use crate::pixels::{Buffer, Pixels, Sample, interleave, simd_level};

/// PNG's row filters, by their codes.
#[derive(Clone, Copy)]
enum Filter {
    /// Best for specks on black, such as stars.
    None = 0,
    Up = 2,
    Average = 3,
    Paeth = 4,
}

impl Filter {
    #[inline(always)]
    fn predict(self, left: u8, up: u8, corner: u8) -> u8 {
        match self {
            Self::None => 0,
            Self::Up => up,
            Self::Average => (left & up) + ((left ^ up) >> 1),
            Self::Paeth => {
                let (across, down) = (i16::from(up) - i16::from(corner), i16::from(left) - i16::from(corner));
                let (to_left, to_up, to_corner) = (across.abs(), down.abs(), (across + down).abs());
                let other = if to_up <= to_corner { up } else { corner };
                if to_left <= to_up.min(to_corner) { left } else { other }
            }
        }
    }

    /// Both rows start with one pixel of zeros.
    fn apply(self, above: &[u8], row: &[u8], residuals: &mut [u8]) {
        #[inline(always)]
        fn run(filter: Filter, above: &[u8], row: &[u8], residuals: &mut [u8]) {
            let (len, pixel_bytes) = (residuals.len(), row.len() - residuals.len());
            let (left, here, corner, up) =
                (&row[..len], &row[pixel_bytes..][..len], &above[..len], &above[pixel_bytes..][..len]);
            for x in 0..len {
                residuals[x] = here[x].wrapping_sub(filter.predict(left[x], up[x], corner[x]));
            }
        }
        dispatch!(simd_level(), _simd => match self {
            Self::None => run(Self::None, above, row, residuals),
            Self::Up => run(Self::Up, above, row, residuals),
            Self::Average => run(Self::Average, above, row, residuals),
            Self::Paeth => run(Self::Paeth, above, row, residuals),
        });
    }

    /// The filter whose residuals look cheapest to code: about a bit for each doubling.
    fn best(above: &[u8], row: &[u8], residuals: &mut [u8]) -> Self {
        let mut cost = |filter: Self| {
            filter.apply(above, row, residuals);
            let bits = |&residual: &u8| {
                let size = (residual as i8).unsigned_abs();
                u16::from([0, 0, 1, 3, 7, 15].map(|step| u8::from(size > step)).into_iter().sum::<u8>())
            };
            // Narrow sums are quicker, and those of a run this short cannot overflow.
            let cost = |run: &[u8]| dispatch!(simd_level(), _simd => run.iter().map(bits).fold(0, u16::wrapping_add));
            residuals.chunks(8192).map(|run| u64::from(cost(run))).sum::<u64>()
        };
        [Self::Up, Self::Average, Self::Paeth, Self::None]
            .into_iter()
            .min_by_key(|&filter| cost(filter))
            .unwrap_or(Self::Up)
    }
}

/// The rows as PNG compresses them: each is its filter's code, then its residuals.
pub fn strip(pixels: &Pixels, rows: Range<usize>, channels: usize, rows_per_choice: usize) -> Result<Buffer> {
    let layout = pixels.layout();
    let pixel_bytes = channels * layout.sample.bytes();
    let row_bytes = pixel_bytes * layout.size.width;
    let load = |y: usize, row: &mut [u8]| {
        interleave(layout, pixels.row(y), channels, &mut row[pixel_bytes..]);
        if layout.sample == Sample::U16 {
            swap_to_big_endian(row);
        }
    };
    let [mut above, mut row] = [(); 2].map(|()| vec![0; pixel_bytes + row_bytes]);
    if let Some(y) = rows.start.checked_sub(1) {
        load(y, &mut above);
    }
    let mut filtered = pixels.pool().buffer(rows.len() * (1 + row_bytes))?;
    let mut filter = Filter::Up;
    for (index, (y, line)) in rows.zip(filtered.chunks_exact_mut(1 + row_bytes)).enumerate() {
        load(y, &mut row);
        if index % rows_per_choice == 0 {
            filter = Filter::best(&above, &row, &mut line[1..]);
        }
        line[0] = filter as u8;
        filter.apply(&above, &row, &mut line[1..]);
        std::mem::swap(&mut above, &mut row);
    }
    Ok(filtered)
}
