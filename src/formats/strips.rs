//! Cuts an image into strips, for threads to encode side by side.

use rayon::prelude::*;

use crate::Result;
use crate::pixels::{Buffer, Pixels, interleave};

/// Rows `rows` as whole pixels of `channels` samples.
pub fn interleaved(pixels: &Pixels, rows: std::ops::Range<usize>, channels: usize) -> Result<Buffer> {
    let row_bytes = pixels.layout().line_bytes() * channels;
    let mut bytes = pixels.pool().buffer(row_bytes * rows.len())?;
    let each_row = bytes.par_chunks_exact_mut(row_bytes).zip(rows).with_min_len(64);
    each_row.for_each(|(row, y)| interleave(pixels.layout(), pixels.row(y), channels, row));
    Ok(bytes)
}

/// Splits the rows into runs of `rows`, for threads to encode side by side.
pub fn strips(height: usize, rows: usize) -> impl IndexedParallelIterator<Item = std::ops::Range<usize>> {
    (0..height.div_ceil(rows)).into_par_iter().map(move |strip| strip * rows..height.min((strip + 1) * rows))
}
