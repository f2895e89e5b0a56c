// The colour spaces of FLIP (Andersson and others 2020 and 2021), and how it turns differences into an error.

// From linear Rec.709 to XYZ over that of white, and back. They are written by rows, so vectors go on the left.
const TO_XYZ = mat3x3f(0.433887, 0.376224, 0.189889, 0.212639, 0.715169, 0.072192, 0.017750, 0.109448, 0.872802);
const TO_RGB = mat3x3f(3.080399, -1.537383, -0.543016, -0.921224, 1.875968, 0.045256, 0.052874, -0.203977, 1.151103);

// Luminance, red less green, and yellow less blue, which the eye blurs each by its own amount.
fn to_opponent(color: vec3f) -> vec3f {
    let xyz = color * TO_XYZ;
    return vec3f(xyz.y, xyz.x - xyz.y, xyz.y - xyz.z);
}

fn from_opponent(opponent: vec3f) -> vec3f {
    return saturate((opponent.x + vec3f(opponent.y, 0.0, -opponent.z)) * TO_RGB);
}

// CIELAB, with less chroma in the dark, as the Hunt effect has it.
fn perceived(color: vec3f) -> vec3f {
    let xyz = color * TO_XYZ;
    let root = select(xyz * (841.0 / 108.0) + 4.0 / 29.0, pow(xyz, vec3f(1.0 / 3.0)), xyz > vec3f(216.0 / 24389.0));
    let lightness = 116.0 * root.y - 16.0;
    return vec3f(lightness, lightness * vec2f(5.0 * (root.x - root.y), 2.0 * (root.y - root.z)));
}

// WGSL leaves the powers of zero undefined.
fn power(base: f32, exponent: f32) -> f32 {
    return select(0.0, pow(base, exponent), base > 0.0);
}

fn color_distance(first: vec3f, second: vec3f) -> f32 {
    return power(abs(first.x - second.x) + length(first.yz - second.yz), 0.7);
}

// From 0 to 1. Green and blue are the farthest apart, and 40% of their distance already counts as 0.95.
fn color_error(first: vec3f, second: vec3f) -> f32 {
    let farthest = color_distance(perceived(vec3f(0.0, 1.0, 0.0)), perceived(vec3f(0.0, 0.0, 1.0)));
    let share = color_distance(first, second) * (1.0 / farthest);
    return min(share * (0.95 / 0.4), 0.95 + (share - 0.4) * (0.05 / 0.6));
}
