//! Portable FloatMap: three lines of text, then rows of floats from the bottom up.
//!
//! zune-ppm 0.5 is not used, because it takes a first pixel that starts like white space for part of the header.

use std::sync::Arc;

use rayon::prelude::*;

use super::ReadOptions;
use super::codec::{Encoder, Outline, Reader, Writing};
use super::encoded::{Encoded, Piece};
use super::source::{PROBE_BYTES, Source};
use crate::color::{ColorSpace, ColorState};
use crate::image::{Header, Image};
use crate::pixels::{Layout, Pixels, Sample, Size, interleave, separate};
use crate::{Error, Result};

pub struct Pfm;

impl Reader for Pfm {
    fn name(&self) -> &'static str {
        "PFM"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        matches!(start, [b'P', b'F' | b'f', space, ..] if space.is_ascii_whitespace())
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        Outline::guessed(source, size(source)?, Sample::F32, options)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read(source, options)
    }
}

impl Encoder for Pfm {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        write(writing.image)
    }
}

fn size(source: &Source) -> Result<Size> {
    Ok(parse_header(&source.start(PROBE_BYTES)?).ok_or_else(no_size)?.0)
}

fn no_size() -> Error {
    Error::new("the header has no size")
}

fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let start = source.start(PROBE_BYTES)?;
    let (size, scale, mut header_len) = parse_header(&start).ok_or_else(no_size)?;
    let channels = if start[1] == b'F' { 3 } else { 1 };
    let layout = Layout { size: size.within(options.max_pixels)?, channels: 3, sample: Sample::F32 };
    let row_bytes = channels * layout.line_bytes();
    // A line may end in two characters, but a pixel may start with the second, so only the length tells.
    let has_spare_byte = source.len() > (header_len + row_bytes * size.height) as u64;
    header_len += usize::from(has_spare_byte && start[header_len - 1..].starts_with(b"\r\n"));
    let mut stored = source.read_buffer(header_len as u64, row_bytes * size.height)?;
    if scale > 0.0 {
        bytemuck::cast_slice_mut::<u8, u32>(&mut stored).iter_mut().for_each(|bits| *bits = u32::from_be(*bits));
    }
    let pixels = Pixels::from_rows(&source.pool, layout, |y, row| {
        separate(layout, &stored[(size.height - 1 - y) * row_bytes..][..row_bytes], channels, row)
    })?;
    Ok((pixels, Header::new(size, ColorState::premultiplied(ColorSpace::LINEAR_REC709))))
}

/// The size, the scale whose sign gives the byte order, and the header's length with one space after that scale.
fn parse_header(start: &[u8]) -> Option<(Size, f32, usize)> {
    let (mut words, mut len) = (Vec::new(), 0);
    for line in start.split_inclusive(|&byte| byte == b'\n') {
        for piece in line.split_inclusive(u8::is_ascii_whitespace) {
            len += piece.len();
            if !line.starts_with(b"#") && !piece.trim_ascii().is_empty() {
                words.push(str::from_utf8(piece.trim_ascii()).ok()?);
            }
            if let [_, width, height, scale] = words[..] {
                return Some((Size::new(width.parse().ok()?, height.parse().ok()?), scale.parse().ok()?, len));
            }
        }
    }
    None
}

fn write(image: &Image) -> Result<Encoded> {
    let (layout, Size { width, height }) = (image.pixels.layout(), image.size());
    let mut rows = image.pixels.pool().buffer(3 * layout.line_bytes() * height)?;
    let each_row = rows.par_chunks_exact_mut(3 * layout.line_bytes()).rev().enumerate();
    each_row.for_each(|(y, row)| interleave(layout, image.pixels.row(y), 3, row));
    Ok(Encoded::Pieces(vec![Piece::Heap(format!("PF\n{width} {height}\n-1.0\n").into()), Piece::Pooled(rows)]))
}
