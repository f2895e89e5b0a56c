//! Decodes scan lines, flat or in either style of runs.

use std::io::ErrorKind::UnexpectedEof;

use super::header::Preamble;
use super::rgbe::{EXPONENT_BIAS, RUN_WIDTHS};
use crate::color::{BRADFORD, ColorSpace, ColorState, ColorTag, Primaries, adapt};
use crate::formats::options::ReadOptions;
use crate::formats::source::Source;
use crate::image::Header;
use crate::pixels::{Layout, Pixels, Sample, Size};
use crate::{Error, Result};

const MAX_HEADER_BYTES: usize = 1 << 18;
/// Radiance counts XYZ in lumens and RGB, which is what we write, in watts.
const LUMENS_PER_WATT: f64 = 179.0;

pub fn size(source: &Source) -> Result<Size> {
    Ok(Preamble::parse(&source.start(MAX_HEADER_BYTES)?)?.stored)
}

pub fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let preamble = Preamble::parse(&source.start(MAX_HEADER_BYTES)?)?;
    let stored = preamble.stored.within(options.max_pixels)?;
    let body = source.read_buffer(preamble.len as u64, source.len() as usize - preamble.len)?;
    let mut rgbe = Pixels::allocate(&source.pool, Layout { size: stored, channels: 4, sample: Sample::U8 })?;
    let mut rest = &body[..];
    for row in rgbe.bytes_mut().chunks_exact_mut(4 * stored.width) {
        read_scan_line(&mut rest, row)?;
    }

    let mut pixels = to_floats(&rgbe, &preamble)?;
    let mut header = Header::new(pixels.size(), ColorState::premultiplied(ColorSpace::LINEAR_REC709));
    header.pixel_aspect = preamble.pixel_aspect as f32;
    header.details.extend(preamble.exposure.map(|gain| ("exposure", gain.to_string())));
    header.metadata.exposure = preamble.exposure;
    if preamble.is_xyz && options.space.is_none() {
        pixels = under_d65(&pixels)?;
        header.metadata.exposure = Some(preamble.exposure.unwrap_or(1.0) * LUMENS_PER_WATT);
        header.offer_tag("header", ColorTag::of(ColorSpace::linear(Primaries::XYZ)));
    }
    let space = preamble.primaries.map(ColorSpace::linear);
    header.offer_tag("header", space.map_or_else(|| ColorTag::from_interop_id(&preamble.interop_id), ColorTag::of));
    Ok((pixels, header))
}

/// Adapts XYZ from Radiance's white of equal energy to the D65 that XYZ has everywhere else in postfx.
fn under_d65(pixels: &Pixels) -> Result<Pixels> {
    let adaptation = adapt(BRADFORD, [1.0; 3], Primaries::XYZ.adopted_white());
    pixels.recoloured(3, |stored, adapted| {
        for (stored, adapted) in stored.as_chunks::<3>().0.iter().zip(adapted.as_chunks_mut().0) {
            *adapted = (adaptation * stored.map(f64::from)).map(|value| value as f32);
        }
    })
}

fn take<'a>(rest: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    rest.split_off(..len).ok_or_else(|| std::io::Error::from(UnexpectedEof).into())
}

fn overrun() -> Error {
    Error::new("a run of pixels does not fit its scan line")
}

fn read_scan_line(rest: &mut &[u8], row: &mut [u8]) -> Result<()> {
    let width = row.len() / 4;
    match **rest {
        [2, 2, high @ ..0x80, low, ..] if RUN_WIDTHS.contains(&width) => {
            if usize::from(u16::from_be_bytes([high, low])) != width {
                return Err(Error::new("a scan line's length differs from the header's"));
            }
            take(rest, 4)?;
            row.chunks_exact_mut(width).try_for_each(|line| read_runs(rest, line))
        }
        _ => read_whole_pixels(rest, row),
    }
}

fn read_runs(rest: &mut &[u8], mut line: &mut [u8]) -> Result<()> {
    while !line.is_empty() {
        match usize::from(take(rest, 1)?[0]) {
            code @ 129.. => line.split_off_mut(..code - 128).ok_or_else(overrun)?.fill(take(rest, 1)?[0]),
            len => line.split_off_mut(..len).ok_or_else(overrun)?.copy_from_slice(take(rest, len)?),
        }
    }
    Ok(())
}

/// In the old style, (1, 1, 1, n) repeats the last pixel, and each such marker in a row counts 256 times the last.
fn read_whole_pixels(rest: &mut &[u8], row: &mut [u8]) -> Result<()> {
    let width = row.len() / 4;
    let (mut x, mut unit, mut pixel) = (0, 1usize, &[0u8; 4][..]);
    while x < width {
        let count;
        (count, unit) = match take(rest, 4)? {
            &[1, 1, 1, repeats] if x > 0 => (unit.saturating_mul(repeats.into()), unit.saturating_mul(256)),
            new => {
                pixel = new;
                (1, 1)
            }
        };
        for (line, &byte) in row.chunks_exact_mut(width).zip(pixel) {
            line[x..].get_mut(..count).ok_or_else(overrun)?.fill(byte);
        }
        x += count;
    }
    Ok(())
}

fn to_floats(rgbe: &Pixels, preamble: &Preamble) -> Result<Pixels> {
    let stored = rgbe.size();
    let size = if preamble.transposed { Size::new(stored.height, stored.width) } else { stored };
    let scales: [f32; 256] =
        std::array::from_fn(
            |exponent| if exponent == 0 { 0.0 } else { 2f64.powi(exponent as i32 - EXPONENT_BIAS) as f32 },
        );
    Pixels::from_rows(rgbe.pool(), Layout { size, channels: 3, sample: Sample::F32 }, |y, row| {
        let y = if preamble.bottom_up { size.height - 1 - y } else { y };
        let column: Vec<u8>;
        let stored_row = if preamble.transposed {
            column = (0..4).flat_map(|channel| (0..size.width).map(move |x| rgbe.line(x, channel)[y])).collect();
            &column
        } else {
            rgbe.row(y)
        };
        let (mantissas, exponents) = stored_row.split_at(3 * size.width);
        let lines = bytemuck::cast_slice_mut::<u8, f32>(row).chunks_exact_mut(size.width);
        for (line, mantissas) in lines.zip(mantissas.chunks_exact(size.width)) {
            for (value, (&mantissa, &exponent)) in line.iter_mut().zip(mantissas.iter().zip(exponents)) {
                *value = f32::from(mantissa) * scales[usize::from(exponent)];
            }
            if preamble.right_to_left {
                line.reverse();
            }
        }
    })
}
