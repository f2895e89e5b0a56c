//! Writes a PNG whose strips are filtered and compressed side by side.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use zlib_rs::adler32::adler32_combine;

use super::deflate::{self, Segment};
use crate::Result;
use crate::color::{ColorSpace, Transfer};
use crate::image::interleave::interleave;
use crate::image::writer::strips;
use crate::image::{Compression, Image, Pixels, Sample, icc};

/// Small enough to stay in cache, large enough that starting a deflate block costs little.
const STRIP_BYTES: usize = 1 << 18;
/// As a share of the size.
const NOTICEABLE_SAVING: f64 = 0.05;
const STAMP_KEYWORD: &[u8] = b"postfx\0";

pub fn write(image: &Image, channels: usize, compression: Compression, stamp: &str) -> Result<Vec<Vec<u8>>> {
    let strips = compress(&image.pixels, channels, compression);
    let checksum = strips.iter().fold(1, |sum, strip| adler32_combine(sum, strip.checksum, strip.filtered_bytes));

    let mut head = header(image, channels)?;
    head.extend(chunk(b"tEXt", &[STAMP_KEYWORD, stamp.as_bytes()].concat()));
    head.extend(chunk(b"IDAT", &deflate::STREAM_START));
    let tail = [chunk(b"IDAT", &deflate::stream_end(checksum)), chunk(b"IEND", &[])].concat();
    Ok([head].into_iter().chain(strips.into_iter().map(|strip| strip.chunk)).chain([tail]).collect())
}

struct Strip {
    rows: Range<usize>,
    chunk: Vec<u8>,
    checksum: u32,
    filtered_bytes: u64,
    saving: usize,
}

/// Compresses quickly, and then thoroughly where that would make the whole file noticeably smaller.
fn compress(pixels: &Pixels, channels: usize, compression: Compression) -> Vec<Strip> {
    let strip = |filtered: &mut Vec<u8>, rows: Range<usize>, is_thorough: bool| {
        filter_strip(pixels, rows.clone(), channels, filtered);
        let Segment { bytes, checksum, saving } =
            if is_thorough { deflate::thorough(filtered, compression) } else { deflate::quick(filtered) };
        Strip { rows, chunk: chunk(b"IDAT", &bytes), checksum, filtered_bytes: filtered.len() as u64, saving }
    };
    let rows = strips(pixels.size().height, STRIP_BYTES.div_ceil(pixels.layout().line_bytes() * channels));
    let mut strips: Vec<Strip> =
        rows.map_init(Vec::new, |filtered, rows| strip(filtered, rows, compression == Compression::Small)).collect();
    let is_noticeable = |strips: &[Strip]| {
        let (saving, bytes) =
            strips.iter().fold((0, 0), |sums, strip| (sums.0 + strip.saving, sums.1 + strip.chunk.len()));
        saving as f64 > NOTICEABLE_SAVING * bytes as f64
    };
    if is_noticeable(&strips) {
        let promising = strips.par_iter_mut().filter(|quick| is_noticeable(std::slice::from_ref(quick)));
        promising.for_each_init(Vec::new, |filtered, quick| *quick = strip(filtered, quick.rows.clone(), true));
    }
    strips
}

/// Corrects the CRC of the text chunk whose stamp, at `stamp`, has been filled in.
pub fn renew_stamp_crc(file: &mut [u8], stamp: Range<usize>) {
    let crc = libdeflater::crc32(&file[stamp.start - STAMP_KEYWORD.len() - 4..stamp.end]);
    file[stamp.end..][..4].copy_from_slice(&crc.to_be_bytes());
}

fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let mut chunk = Vec::with_capacity(data.len() + 12);
    chunk.extend((data.len() as u32).to_be_bytes());
    chunk.extend(kind);
    chunk.extend(data);
    chunk.extend(libdeflater::crc32(&chunk[4..]).to_be_bytes());
    chunk
}

fn numbers(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_be_bytes).collect()
}

fn header(image: &Image, channels: usize) -> Result<Vec<u8>> {
    let layout = image.pixels.layout();
    let (depth, color_type) = (8 * layout.sample.bytes() as u8, if channels == 4 { 6 } else { 2 });
    let size = numbers(layout.size.sides().map(|side| side as u32));
    let mut head = b"\x89PNG\r\n\x1a\n".to_vec();
    head.extend(chunk(b"IHDR", &[size, vec![depth, color_type, 0, 0, 0]].concat()));
    if let Some(space) = image.header.color.space {
        head.extend(color_chunks(image, space)?);
    }
    if image.header.pixel_aspect != 1.0 {
        let density = numbers([10_000, (image.header.pixel_aspect * 1e4).round() as u32]);
        head.extend(chunk(b"pHYs", &[density, vec![0]].concat()));
    }
    Ok(head)
}

/// The most widely understood chunks that say exactly what the colours are.
fn color_chunks(image: &Image, space: ColorSpace) -> Result<Vec<u8>> {
    let fixed = |value: f64| (value * 1e5).round() as u32;
    let [red, green, blue, white] = space.primaries.0;
    let chromaticities = [white, red, green, blue];
    let power = |exponent: f64| {
        let gamma = chunk(b"gAMA", &numbers([fixed(1.0 / exponent)]));
        [gamma, chunk(b"cHRM", &numbers(chromaticities.as_flattened().iter().copied().map(fixed)))].concat()
    };
    if space == ColorSpace::SRGB {
        return Ok([chunk(b"sRGB", &[0]), power(2.2)].concat());
    }
    let code_points = space.cicp().map(|[primaries, transfer]| chunk(b"cICP", &[primaries, transfer, 0, 1]));
    let fits_chrm = chromaticities.iter().all(|&[x, y]| x >= 0.0 && y > 0.0 && x + y <= 1.0 + 1e-9);
    let fallback = match space.transfer.exponent() {
        Some(exponent) if fits_chrm => power(exponent.into()),
        None if space.transfer != Transfer::Srgb && code_points.is_some() => Vec::new(),
        _ => {
            let profile = icc::profile_of(image.header.color)?.unwrap_or_default();
            chunk(b"iCCP", &[b"ICC profile\0\0", &fdeflate::compress_to_vec(&profile)[..]].concat())
        }
    };
    Ok([code_points.unwrap_or_default(), fallback].concat())
}

/// PNG's row filters, by their codes.
#[derive(Clone, Copy)]
enum Filter {
    Up = 2,
    Average = 3,
    Paeth = 4,
}

impl Filter {
    #[inline(always)]
    fn predict(self, left: u8, up: u8, corner: u8) -> u8 {
        match self {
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
        dispatch!(Level::new(), _simd => match self {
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
                u32::from([0, 0, 1, 3, 7, 15].map(|step| u8::from(size > step)).into_iter().sum::<u8>())
            };
            dispatch!(Level::new(), _simd => residuals.iter().map(bits).fold(0, u32::wrapping_add))
        };
        [Self::Up, Self::Average, Self::Paeth].into_iter().min_by_key(|&filter| cost(filter)).unwrap_or(Self::Up)
    }
}

fn filter_strip(pixels: &Pixels, rows: Range<usize>, channels: usize, filtered: &mut Vec<u8>) {
    /// Pictures change slowly, so a filter chosen for one row serves this many.
    const ROWS_PER_CHOICE: usize = 8;
    let layout = pixels.layout();
    let pixel_bytes = channels * layout.sample.bytes();
    let row_bytes = pixel_bytes * layout.size.width;
    let load = |y: usize, row: &mut [u8]| {
        interleave(layout, pixels.row(y), channels, &mut row[pixel_bytes..]);
        if layout.sample == Sample::U16 {
            super::swap_to_big_endian(row);
        }
    };
    let [mut above, mut row] = [(); 2].map(|()| vec![0; pixel_bytes + row_bytes]);
    if let Some(y) = rows.start.checked_sub(1) {
        load(y, &mut above);
    }
    filtered.resize(rows.len() * (1 + row_bytes), 0);
    let mut filter = Filter::Up;
    for (index, (y, line)) in rows.zip(filtered.chunks_exact_mut(1 + row_bytes)).enumerate() {
        load(y, &mut row);
        if index % ROWS_PER_CHOICE == 0 {
            filter = Filter::best(&above, &row, &mut line[1..]);
        }
        line[0] = filter as u8;
        filter.apply(&above, &row, &mut line[1..]);
        std::mem::swap(&mut above, &mut row);
    }
}
