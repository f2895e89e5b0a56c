//! Between our rows of lines and the rows of whole pixels that GPUs and most files use.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::dispatch;

use super::Layout;
use super::simd::simd_level;

/// Calls `$function::<T, N>` for the sample's width and a number of channels from 1 to 4.
macro_rules! for_shape {
    ($bytes:expr, $channels:expr, $function:ident $arguments:tt) => {
        match $bytes {
            1 => for_shape!(@ u8, $channels, $function $arguments),
            2 => for_shape!(@ u16, $channels, $function $arguments),
            _ => for_shape!(@ u32, $channels, $function $arguments),
        }
    };
    (@ $sample:ty, $channels:expr, $function:ident $arguments:tt) => {
        match $channels {
            1 => $function::<$sample, 1> $arguments,
            2 => $function::<$sample, 2> $arguments,
            3 => $function::<$sample, 3> $arguments,
            _ => $function::<$sample, 4> $arguments,
        }
    };
}

/// Writes a row of `layout` as pixels of `channels` samples. Missing alpha becomes 1; spare channels are left out.
pub fn interleave(layout: Layout, row: &[u8], channels: usize, pixels: &mut [u8]) {
    let mut lines: Vec<&[u8]> = row.chunks_exact(layout.line_bytes()).take(channels).collect();
    let mut ones = Vec::<u32>::new();
    if lines.len() < channels {
        ones.resize(layout.line_bytes().div_ceil(4), 0);
        layout.sample.fill(cast_slice_mut(&mut ones), 1.0);
        lines.resize(channels, &cast_slice(&ones)[..layout.line_bytes()]);
    }
    for_shape!(layout.sample.bytes(), channels, weave(&lines, pixels));
}

/// Fills a row of `layout` from pixels of `channels` samples. Grey, with or without alpha, becomes RGB.
pub fn separate(layout: Layout, pixels: &[u8], channels: usize, row: &mut [u8]) {
    for (channel, line) in row.chunks_exact_mut(layout.line_bytes()).enumerate() {
        let from = if channels < 3 && layout.channels >= 3 { channel / 3 } else { channel };
        for_shape!(layout.sample.bytes(), channels, pick(pixels, from, line));
    }
}

fn weave<T: Pod, const N: usize>(lines: &[&[u8]], pixels: &mut [u8]) {
    let pixels: &mut [[T; N]] = cast_slice_mut(pixels);
    let lines: [&[T]; N] = std::array::from_fn(|channel| cast_slice(lines[channel]));
    dispatch!(simd_level(), _simd => weave_lines(lines, pixels));
}

#[inline(always)]
fn weave_lines<T: Pod, const N: usize>(lines: [&[T]; N], pixels: &mut [[T; N]]) {
    assert!(lines.iter().all(|line| line.len() == pixels.len()));
    for (x, pixel) in pixels.iter_mut().enumerate() {
        for channel in 0..N {
            pixel[channel] = lines[channel][x];
        }
    }
}

fn pick<T: Pod, const N: usize>(pixels: &[u8], channel: usize, line: &mut [u8]) {
    let (pixels, line): (&[[T; N]], &mut [T]) = (cast_slice(pixels), cast_slice_mut(line));
    assert!(channel < N);
    dispatch!(simd_level(), _simd => line.iter_mut().zip(pixels).for_each(|(sample, pixel)| *sample = pixel[channel]));
}
