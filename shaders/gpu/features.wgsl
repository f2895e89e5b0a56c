// A ring of the rows of a network's feature map. A row is one line after another, each of one *slice* of four channels,
// as half floats. The executor defines the ring `RESULT`.

struct Ring {
    size: vec2i,
    slices: i32,
    held_rows: i32,
}

// The first row of this turn, and the one past its last, before any pooling.
@group(1) @binding(0) var<uniform> rows: vec4i;
@group(1) @binding(1) var<storage, read_write> result: array<vec2u>;

fn place(ring: Ring, pixel: vec2i, slice: i32) -> u32 {
    return u32((i32(u32(pixel.y) % u32(ring.held_rows)) * ring.slices + slice) * ring.size.x + pixel.x);
}

fn packed(value: vec4f) -> vec2u {
    let rounded = round_to_small_float(clamp(value, vec4f(-65504.0), vec4f(65504.0)), vec4u(10));
    return vec2u(pack2x16float(rounded.xy), pack2x16float(rounded.zw));
}

fn unpacked(stored: vec2u) -> vec4f {
    return vec4f(unpack2x16float(stored.x), unpack2x16float(stored.y));
}
