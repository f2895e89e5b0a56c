// One axis of a resize. `params.ratio` is input pixels for each output pixel.

// A tent as wide as two output pixels. With no negative weights it cannot ring, and a small light keeps its energy.
fn reduced(line: vec2i, centre: f32) -> vec4f {
    let first = floor(centre - params.ratio) + 1.0;
    let start = line + params.axis * i32(first);
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var tap = 0; tap < params.taps; tap++) {
        let weight = max(params.ratio - abs(first - centre + f32(tap)), 0.0) * (1.0 / (params.ratio * params.ratio));
        sum += fetch(start + params.axis * tap) * weight;
        total += weight;
    }
    return sum / total;
}

// Catmull-Rom, held between the two nearest pixels so that it does not ring.
fn enlarged(line: vec2i, centre: f32) -> vec4f {
    let t = fract(centre);
    let start = line + params.axis * i32(floor(centre));
    let before = fetch(start);
    let after = fetch(start + params.axis);
    let outer = fetch(start - params.axis) * (-0.5 * t * (1.0 - t) * (1.0 - t))
        + fetch(start + 2 * params.axis) * (-0.5 * t * t * (1.0 - t));
    let inner = before * (1.0 + t * t * (1.5 * t - 2.5)) + after * (t * (0.5 + t * (2.0 - 1.5 * t)));
    return clamp(inner + outer, min(before, after), max(before, after));
}

fn effect(pixel: vec2i) -> vec4f {
    let line = pixel * params.axis.yx;
    // Where the pixel's centre lies in the input, with the input's centres at whole numbers.
    let centre = params.origin + (f32(dot(pixel, params.axis)) + 0.5) * params.ratio - 0.5;
    if params.ratio < 1.0 {
        return enlarged(line, centre);
    }
    return reduced(line, centre);
}
