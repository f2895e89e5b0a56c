// What every composed step may use. The composer defines `FRAME_VALUES`.

struct FrameValues {
    number: i32,
    as_float: f32,
    time: f32, // in seconds
    values: array<vec4f, FRAME_VALUES>, // what each reduction came to
}

var<uniform> frame: FrameValues;

// A format that cannot hold a value would store infinity.
fn within(color: vec4f, limit: f32) -> vec4f {
    return clamp(color, vec4f(-limit), vec4f(limit));
}

// NaN and -infinity become 0, and +infinity the largest half. By bits, since WGSL may assume that floats are finite.
fn finite(color: vec4f) -> vec4f {
    let infinity = vec4u(0x7f800000);
    let bits = bitcast<vec4u>(color);
    let repaired = select(vec4f(0.0), vec4f(65504.0), bits == infinity);
    return select(color, repaired, (bits & infinity) == infinity);
}

// The same pixel of a picture whose left edge meets its right. Floats divide far faster than integers.
fn wrapped(pixel: vec2i, width: i32) -> vec2i {
    let turns = i32(floor((f32(pixel.x) + 0.5) * (1.0 / f32(width))));
    return vec2i(pixel.x - turns * width, pixel.y);
}
