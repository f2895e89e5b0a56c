//! Compresses strips of rows side by side: quickly, and then thoroughly where that makes the file noticeably smaller.

use rayon::prelude::*;

use super::chunks::chunk_pieces;
use super::{deflate, filter, quick};
use crate::Result;
use crate::formats::encoded::Piece;
use crate::image::Compression;
use crate::pixels::{Buffer, Pixels};

/// Small enough to stay in cache, large enough that starting a deflate block costs little.
const STRIP_BYTES: usize = 1 << 18;
/// Renders change slowly, so a filter chosen for one row serves this many.
const ROWS_PER_QUICK_CHOICE: usize = 16;
/// As a share of the size.
const NOTICEABLE_SAVING: f64 = 0.05;
/// Only noise that repeats gains, so one noisy strip in so many is tried until one does.
const SCOUT_SPACING: usize = 12;
/// What a noisy strip must save. Samples of ordinary renders promise up to half of this, and whole strips keep little.
const LEAST_NOISY_SAVING: f64 = 0.2;

pub struct Strip {
    pub chunk: [Piece; 3],
    /// The Adler-32 of the filtered rows.
    pub checksum: u32,
    pub filtered_bytes: usize,
    is_noisy: bool,
    /// About how many bytes a search for matches would save.
    saving: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// Tries a search on a sample, unless the strip is noisy.
    Quick,
    /// Tries it even then.
    Scout,
    Thorough,
}

pub fn compress(pixels: &Pixels, channels: usize, compression: Compression) -> Result<Vec<Strip>> {
    let (height, rows) = (pixels.size().height, STRIP_BYTES.div_ceil(pixels.layout().line_bytes() * channels));
    let strip = |index: usize, effort: Effort| {
        let rows_per_choice = if effort == Effort::Thorough { 1 } else { ROWS_PER_QUICK_CHOICE };
        let filtered = filter::strip(pixels, index * rows..height.min((index + 1) * rows), channels, rows_per_choice)?;
        Strip::new(&filtered, effort, compression)
    };
    let redo = |strips: &mut [Strip], effort: Effort, is_chosen: fn(&Strip) -> bool| {
        let chosen = strips.par_iter_mut().enumerate().filter(|(_, old)| is_chosen(old));
        chosen.try_for_each(|(index, old)| strip(index, effort).map(|new| *old = new))
    };
    let count = height.div_ceil(rows);
    let first_effort = |index: usize| match compression {
        Compression::Small => Effort::Thorough,
        _ if index.abs_diff(count / 2).is_multiple_of(SCOUT_SPACING) => Effort::Scout,
        _ => Effort::Quick,
    };
    let mut strips: Vec<Strip> =
        (0..count).into_par_iter().map(|index| strip(index, first_effort(index))).collect::<Result<_>>()?;
    if strips.iter().any(|strip| strip.is_noisy && strip.saving > 0.0) {
        redo(&mut strips, Effort::Scout, |strip| strip.is_noisy)?;
    }
    if is_noticeable(&strips) {
        redo(&mut strips, Effort::Thorough, |strip| is_noticeable(std::slice::from_ref(strip)))?;
    }
    Ok(strips)
}

fn is_noticeable(strips: &[Strip]) -> bool {
    let bytes: usize = strips.iter().map(|strip| strip.chunk[1].len()).sum();
    strips.iter().map(|strip| strip.saving).sum::<f64>() > NOTICEABLE_SAVING * bytes as f64
}

impl Strip {
    fn new(filtered: &Buffer, effort: Effort, compression: Compression) -> Result<Self> {
        let bytes = match effort {
            Effort::Thorough => deflate::thorough(filtered.pool(), filtered, compression)?,
            _ => quick::blocks(filtered.pool(), filtered)?,
        };
        let is_noisy = bytes.len() >= filtered.len() / 3;
        let is_tried = effort == Effort::Scout || effort == Effort::Quick && !is_noisy;
        let least = if is_noisy { LEAST_NOISY_SAVING } else { 0.0 };
        let share = if is_tried { deflate::saving(filtered.pool(), filtered)? } else { 0.0 };
        let saving = if share > least { share * bytes.len() as f64 } else { 0.0 };
        let checksum = libdeflater::adler32(filtered);
        Ok(Self { chunk: chunk_pieces(b"IDAT", bytes), checksum, filtered_bytes: filtered.len(), is_noisy, saving })
    }
}
