//! Writes scan lines in the new style of runs.

use std::fmt::Write;

use rayon::prelude::*;

use super::rgbe::{EXPONENT_BIAS, RUN_WIDTHS};
use crate::formats::metadata;
use crate::formats::strips::strips;
use crate::image::Image;
use crate::pixels::Pixels;
use crate::text::printable;

pub fn write(image: &Image, stamp: &str) -> Vec<Vec<u8>> {
    let size = image.size();
    let mut header = format!("#?RADIANCE\nSOFTWARE={stamp}\nFORMAT=32-bit_rle_rgbe\n");
    if let Some(space) = image.header.tag.space() {
        let numbers: Vec<_> = space.primaries.0.as_flattened().iter().map(|value| format!("{value:.5}")).collect();
        let _ = writeln!(header, "PRIMARIES={}", numbers.join(" "));
    }
    if let Some(description) = metadata::description_of(&image.header.tag) {
        let _ = writeln!(header, "{}", printable(&description));
    }
    if let Some(gain) = image.header.metadata.exposure {
        let _ = writeln!(header, "EXPOSURE={gain}");
    }
    if image.header.pixel_aspect != 1.0 {
        let _ = writeln!(header, "PIXASPECT={}", 1.0 / image.header.pixel_aspect);
    }
    let _ = writeln!(header, "\n-Y {} +X {}", size.height, size.width);
    let mut pieces = vec![header.into_bytes()];
    pieces.par_extend(strips(size.height, 32).map(|rows| {
        let mut bytes = Vec::with_capacity(rows.len() * size.width * 4);
        rows.for_each(|y| write_scan_line(&image.pixels, y, &mut bytes));
        bytes
    }));
    pieces
}

fn write_scan_line(pixels: &Pixels, y: usize, bytes: &mut Vec<u8>) {
    let width = pixels.size().width;
    let [red, green, blue, _] = pixels.rgba_lines(y);
    let rgbe: Vec<[u8; 4]> =
        red.iter().zip(&green).zip(&blue).map(|((&r, &g), &b)| share_exponent([r, g, b])).collect();
    if !RUN_WIDTHS.contains(&width) {
        return bytes.extend(rgbe.as_flattened());
    }
    bytes.extend([2, 2, (width >> 8) as u8, width as u8]);
    for channel in 0..4 {
        write_runs(&rgbe.iter().map(|pixel| pixel[channel]).collect::<Vec<_>>(), bytes);
    }
}

/// Rounds to the nearest value that the format holds. It has no negatives.
fn share_exponent(color: [f32; 3]) -> [u8; 4] {
    const FLOAT_BIAS: i32 = 127;
    let largest = color[0].max(color[1]).max(color[2]).min(1.6e38);
    if largest < 1e-32 {
        return [0; 4];
    }
    // Adding half a mantissa step to the bits carries into the exponent exactly when rounding would.
    let step = ((largest.to_bits() + (1 << 15)) >> 23) as i32 - FLOAT_BIAS - 7;
    let scale = f32::from_bits(((FLOAT_BIAS - step) as u32) << 23);
    let [r, g, b] = color.map(|value| (value * scale + 0.5) as u8);
    [r, g, b, (step + EXPONENT_BIAS) as u8]
}

fn write_runs(mut line: &[u8], bytes: &mut Vec<u8>) {
    const SHORTEST_RUN: usize = 4;
    while !line.is_empty() {
        let run_start = line.array_windows::<SHORTEST_RUN>().position(|window| *window == [window[0]; SHORTEST_RUN]);
        let (literals, rest) = line.split_at(run_start.unwrap_or(line.len()));
        for literals in literals.chunks(128) {
            bytes.push(literals.len() as u8);
            bytes.extend(literals);
        }
        let run = rest.iter().take(127).take_while(|&&byte| byte == rest[0]).count();
        if run > 0 {
            bytes.extend([128 + run as u8, rest[0]]);
        }
        line = &rest[run..];
    }
}
