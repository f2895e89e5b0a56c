// The stages of FLIP, at its default of 67 pixels to a degree: a 4K screen 0.7 m wide, seen from 0.7 m.

const PIXELS_PER_DEGREE = 67.020643;
const ACROSS = vec2i(1, 0);
const DOWN = vec2i(0, 1);

// The eye's contrast sensitivity is a Gaussian for luminance, one for red less green, and the sum of two for yellow
// less blue. These are the paper's scales for the four, and its amplitudes for the last two.
const SCALES = vec4f(0.0047, 0.0053, 0.04, 0.025);
const AMPLITUDES = vec2f(34.1, 13.5);
const SIGMAS = sqrt(SCALES / 2.0) / 3.14159265 * PIXELS_PER_DEGREE;
// The narrow two have fallen below 0.00003 past this many pixels.
const NARROW_REACH = 4;

// Edges and points are found by derivatives of a Gaussian.
const FEATURE_SIGMA = 0.5 * 0.082 * PIXELS_PER_DEGREE;
const FEATURE_REACH = 9;

fn weight(tap: i32, sigma: f32, derivative: i32) -> f32 {
    let x = f32(tap) / sigma;
    return exp(-0.5 * x * x) * select(select(1.0, -x, derivative == 1), x * x - 1.0, derivative == 2);
}

// The sum of the positive weights, and of the negative ones.
fn totals(sigma: f32, derivative: i32, reach: i32) -> vec2f {
    var sums = vec2f(0.0);
    for (var tap = -reach; tap <= reach; tap++) {
        sums += max(vec2f(1.0, -1.0) * weight(tap, sigma, derivative), vec2f(0.0));
    }
    return sums;
}

// The positive weights add up to 1, and the negative ones to -1.
fn filtered(pixel: vec2i, axis: vec2i, sigma: f32, derivative: i32, reach: i32) -> vec4f {
    let sums = totals(sigma, derivative, reach);
    var sum = vec4f(0.0);
    for (var tap = -reach; tap <= reach; tap++) {
        let own = weight(tap, sigma, derivative);
        sum += fetch(pixel + tap * axis) * (own / select(sums.x, sums.y, own < 0.0));
    }
    return sum;
}

fn blurred(pixel: vec2i, axis: vec2i, gaussian: i32) -> vec4f {
    return filtered(pixel, axis, SIGMAS[gaussian], 0, select(params.reach, NARROW_REACH, gaussian < 2));
}

fn feature(pixel: vec2i, axis: vec2i, derivative: i32) -> vec4f {
    return filtered(pixel, axis, FEATURE_SIGMA, derivative, FEATURE_REACH);
}

fn color_across(pixel: vec2i) -> vec4f {
    let blues = vec2f(blurred(pixel, ACROSS, 2).b, blurred(pixel, ACROSS, 3).b);
    return vec4f(blurred(pixel, ACROSS, 0).r, blurred(pixel, ACROSS, 1).g, blues);
}

fn color_down(pixel: vec2i) -> vec4f {
    let sums = vec2f(totals(SIGMAS[2], 0, params.reach).x, totals(SIGMAS[3], 0, params.reach).x);
    let volumes = AMPLITUDES * inverseSqrt(SCALES.zw) * sums * sums;
    let blue = dot(vec2f(blurred(pixel, DOWN, 2).b, blurred(pixel, DOWN, 3).a), volumes / (volumes.x + volumes.y));
    return vec4f(perceived(from_opponent(vec3f(blurred(pixel, DOWN, 0).r, blurred(pixel, DOWN, 1).g, blue))), 1.0);
}

fn features_across(pixel: vec2i) -> vec4f {
    return vec4f(feature(pixel, ACROSS, 0).r, feature(pixel, ACROSS, 1).r, feature(pixel, ACROSS, 2).r, 1.0);
}

// How strong an edge the pixel lies on, and how strong a point.
fn features_down(pixel: vec2i) -> vec4f {
    let across = feature(pixel, DOWN, 0);
    let edge = vec2f(across.g, feature(pixel, DOWN, 1).r);
    return vec4f(length(edge), length(vec2f(across.b, feature(pixel, DOWN, 2).r)), 0.0, 1.0);
}
