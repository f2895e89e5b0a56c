//! The effects as their authors state them, in scalar f64. This shares nothing with the shaders.

use std::array::from_fn;

use crate::support::{Picture, Rgba};

type Rgb = [f64; 3];

pub fn srgb(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    if x <= 0.0031308 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }
}

pub fn from_srgb(v: f64) -> f64 {
    if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) }
}

pub fn luminance([r, g, b]: Rgb) -> f64 {
    0.2126 * r + 0.7152 * g + 0.0722 * b
}

fn times(rows: [Rgb; 3], color: Rgb) -> Rgb {
    rows.map(|row| row[0] * color[0] + row[1] * color[1] + row[2] * color[2])
}

fn largest(color: &[f64]) -> f64 {
    color[0].max(color[1]).max(color[2])
}

pub fn tonemap(operator: &str, color: Rgb) -> Rgb {
    let c = color.map(|x| x.max(0.0));
    let hable = |x: f64| (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 0.02 / 0.3;
    let mapped = match operator {
        "reinhard" => c.map(|x| x / (1.0 + x)),
        "reinhard_extended" => c.map(|x| x * (1.0 + x / 16.0) / (1.0 + x)),
        "aces" => c.map(|x| x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)),
        "filmic" => c.map(hable),
        "hable" => c.map(|x| hable(2.0 * x) / hable(11.2)),
        "aces_hill" => {
            let v = times([[0.59719, 0.35458, 0.04823], [0.07600, 0.90834, 0.01566], [0.02840, 0.13383, 0.83777]], c);
            let v = v.map(|v| (v * v + 0.0245786 * v - 0.000090537) / (0.983729 * v * v + 0.432951 * v + 0.238081));
            times([[1.60475, -0.53108, -0.07367], [-0.10208, 1.10813, -0.00605], [-0.00327, -0.07276, 1.07602]], v)
        }
        "agx" => agx(c, [1.0; 3], 1.0, 1.0),
        "neutral" => {
            let least = c[0].min(c[1]).min(c[2]);
            let c = c.map(|x| x - if least < 0.08 { least - 6.25 * least * least } else { 0.04 });
            let p = largest(&c);
            let q = 1.0 - 0.0576 / (p - 0.52);
            let k = 1.0 / (1.0 + 0.15 * (p - q));
            if p <= 0.76 { c } else { c.map(|x| k * q / p * x + (1.0 - k) * q) }
        }
        _ => unreachable!(),
    };
    mapped.map(|x| x.clamp(0.0, 1.0))
}

pub fn agx(color: Rgb, slope: Rgb, power: f64, saturation: f64) -> Rgb {
    let v = times([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0113], [0.0164, 0.0880, 0.8956]], color);
    let v = times([[0.856627, 0.095121, 0.048252], [0.137319, 0.761242, 0.101439], [0.111898, 0.076799, 0.811302]], v);
    let curve = |x: f64| {
        [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232]
            .iter()
            .zip((0..7).rev())
            .map(|(c, n)| c * x.powi(n))
            .sum::<f64>()
    };
    let v = v.map(|v| curve(((v.max(1e-10).log2() + 12.47393) / 16.5).clamp(0.0, 1.0)).max(0.0));
    let v = from_fn(|channel| luminance(v) + saturation * ((v[channel] * slope[channel]).powf(power) - luminance(v)));
    let v = times(
        [[1.127101, -0.110607, -0.016494], [-0.141330, 1.157824, -0.016494], [-0.141330, -0.110607, 1.251936]],
        v,
    );
    times(
        [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
        v.map(|v| v.max(0.0).powf(2.2)),
    )
}

pub fn weighted(taps: impl IntoIterator<Item = (f64, Rgba)>) -> Rgba {
    taps.into_iter().fold([0.0; 4], |sum, (weight, color)| from_fn(|channel| sum[channel] + weight * color[channel]))
}

/// Pixel centres lie at whole numbers.
pub fn bilinear(picture: &Picture, x: f64, y: f64) -> Rgba {
    let (across, down) = (x - x.floor(), y - y.floor());
    let tap = |right, below| picture.at(x.floor() as isize + right, y.floor() as isize + below);
    weighted([
        ((1.0 - across) * (1.0 - down), tap(0, 0)),
        (across * (1.0 - down), tap(1, 0)),
        ((1.0 - across) * down, tap(0, 1)),
        (across * down, tap(1, 1)),
    ])
}

/// One axis: `step` is the offset from one tap to the next.
pub fn blur(picture: &Picture, sigma: f64, radius: i32, step: [f64; 2]) -> Picture {
    let weight = |tap: i32| (-f64::from(tap * tap) / (2.0 * sigma * sigma)).exp();
    let total: f64 = (-radius..=radius).map(weight).sum();
    Picture::new(picture.width, picture.height, |x, y| {
        weighted((-radius..=radius).map(|tap| {
            (
                weight(tap) / total,
                bilinear(picture, x as f64 + f64::from(tap) * step[0], y as f64 + f64::from(tap) * step[1]),
            )
        }))
    })
}

pub fn threshold(picture: &Picture, threshold: f64, knee: f64) -> Picture {
    picture.map(|color| {
        let b = largest(&color);
        let s = (b - threshold + knee).clamp(0.0, 2.0 * knee);
        color.map(|x| if b > 0.0 { x * (s * s / (4.0 * knee)).max(b - threshold) / b } else { 0.0 })
    })
}

/// Thirteen bilinear taps, as five boxes of four.
pub fn downsample(picture: &Picture, karis: bool) -> Picture {
    Picture::new(picture.width.div_ceil(2), picture.height.div_ceil(2), |x, y| {
        let corners = [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)];
        let mean =
            |(u, v): (f64, f64)| {
                weighted(corners.map(|(s, t)| {
                    (0.25, bilinear(picture, 2.0 * x as f64 + 0.5 + u + s, 2.0 * y as f64 + 0.5 + v + t))
                }))
            };
        let boxes = corners.map(|corner| (0.125, mean(corner))).into_iter().chain([(0.5, mean((0.0, 0.0)))]);
        let boxes: Vec<_> = boxes
            .map(|(weight, color)| (if karis { weight / (1.0 + largest(&color)) } else { weight }, color))
            .collect();
        let total: f64 = boxes.iter().map(|(weight, _)| weight).sum();
        weighted(boxes).map(|value| value / total)
    })
}

/// Nine bilinear taps.
pub fn upsample(small: &Picture, width: usize, height: usize, radius: f64) -> Picture {
    let tent = [(-radius, 0.25), (0.0, 0.5), (radius, 0.25)];
    Picture::new(width, height, |x, y| {
        weighted(tent.iter().flat_map(|&(u, a)| {
            tent.map(|(v, b)| (a * b, bilinear(small, x as f64 / 2.0 - 0.25 + u, y as f64 / 2.0 - 0.25 + v)))
        }))
    })
}

pub fn sum(first: &Picture, first_weight: f64, second: &Picture, second_weight: f64) -> Picture {
    let pixel = |(&a, &b): (&Rgba, &Rgba)| {
        from_fn(|channel| if channel == 3 { a[3] } else { a[channel] * first_weight + b[channel] * second_weight })
    };
    Picture { pixels: first.pixels.iter().zip(&second.pixels).map(pixel).collect(), ..*first }
}

/// The glow of `light`, at its size.
pub fn glow(light: &Picture, levels: usize, scatter: f64) -> Picture {
    let small = downsample(light, false);
    let level =
        if levels == 1 { small } else { sum(&small, 1.0 - scatter, &glow(&small, levels - 1, scatter), scatter) };
    upsample(&level, light.width, light.height, 1.0)
}

fn luma([r, g, b, _]: Rgba) -> f64 {
    0.299 * r + 0.587 * g + 0.114 * b
}

fn range(values: [f64; 5]) -> (f64, f64) {
    let most = values.into_iter().fold(f64::MIN, f64::max);
    (most - values.into_iter().fold(f64::MAX, f64::min), most)
}

pub fn cross_filter(picture: &Picture) -> Picture {
    Picture::new(picture.width, picture.height, |x, y| {
        let taps = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)].map(|(u, v)| picture.at(x as isize + u, y as isize + v));
        let share = (range(taps.map(luma)).0 / 2.0).clamp(0.0, 1.0);
        weighted([1.0 - share, share / 4.0, share / 4.0, share / 4.0, share / 4.0].into_iter().zip(taps))
    })
}

/// FXAA 3.11 at preset 39, with its bilinear samples.
pub fn fxaa(picture: &Picture) -> Picture {
    const STEPS: [f64; 12] = [1.0, 1.0, 1.0, 1.0, 1.0, 1.5, 2.0, 2.0, 2.0, 2.0, 4.0, 8.0];
    Picture::new(picture.width, picture.height, |x, y| {
        let sample = |u: f64, v: f64| bilinear(picture, x as f64 + u, y as f64 + v);
        let l = |u: i32, v: i32| luma(sample(u.into(), v.into()));
        let m = l(0, 0);
        let (contrast, most) = range([m, l(0, -1), l(0, 1), l(-1, 0), l(1, 0)]);
        if contrast < f64::max(0.0833, 0.166 * most) {
            return sample(0.0, 0.0);
        }
        let bend = |at: &dyn Fn(i32, i32) -> f64| {
            [(-1, 1.0), (0, 2.0), (1, 1.0)]
                .map(|(line, weight)| weight * (at(line, -1) + at(line, 1) - 2.0 * at(line, 0)).abs())
                .iter()
                .sum::<f64>()
        };
        let is_horizontal = bend(&l) + 1e-12 >= bend(&|v, u| l(u, v));
        let turned =
            |along: f64, across: f64| if is_horizontal { sample(along, across) } else { sample(across, along) };
        let side = if (luma(turned(0.0, -1.0)) - m).abs() >= (luma(turned(0.0, 1.0)) - m).abs() { -1.0 } else { 1.0 };
        let (gradient, mean) = ((luma(turned(0.0, side)) - m).abs(), (luma(turned(0.0, side)) + m) / 2.0);
        let [back, ahead] = [-1.0, 1.0].map(|direction| {
            let (mut distance, mut end) = (0.0, mean);
            for (index, step) in STEPS.iter().enumerate() {
                distance += step;
                if index + 1 < STEPS.len() {
                    end = luma(turned(direction * distance, side / 2.0));
                }
                if (end - mean).abs() >= gradient / 4.0 {
                    break;
                }
            }
            (distance, end)
        });
        let nearer = if back.0 < ahead.0 { back } else { ahead };
        let edge_shift = if (nearer.1 < mean) != (m < mean) { 0.5 - nearer.0 / (back.0 + ahead.0) } else { 0.0 };
        let surround =
            (2.0 * (l(0, -1) + l(0, 1) + l(-1, 0) + l(1, 0)) + l(-1, -1) + l(1, -1) + l(-1, 1) + l(1, 1)) / 12.0;
        let t = ((surround - m).abs() / contrast).clamp(0.0, 1.0);
        turned(0.0, side * edge_shift.max((t * t * (3.0 - 2.0 * t)).powi(2) * 0.75))
    })
}
