// A curve for each channel, then a 3D lattice. Either may be absent, and then has a size of 0.

var curves: texture_2d<f32>; // wrapped into rows of 4096
var lattice: texture_3d<f32>;

fn curve_entry(index: i32) -> vec4f {
    return textureLoad(curves, vec2i(index & 4095, index >> 12), 0);
}

fn through_curves(color: vec3f) -> vec3f {
    let last = f32(params.curve_length - 1);
    let position = saturate((color - params.curve_start) * params.curve_scale) * last;
    let cell = min(floor(position), vec3f(last - 1.0));
    let i = vec3i(cell);
    let below = vec3f(curve_entry(i.r).r, curve_entry(i.g).g, curve_entry(i.b).b);
    let above = vec3f(curve_entry(i.r + 1).r, curve_entry(i.g + 1).g, curve_entry(i.b + 1).b);
    return mix(below, above, position - cell);
}

fn entry(index: vec3i) -> vec3f {
    return textureLoad(lattice, index, 0).rgb;
}

// Walks from the cell's first corner to its last, along the axis with the largest share first.
fn tetrahedral(corner: vec3i, share: vec3f) -> vec3f {
    let most = max(share.r, max(share.g, share.b));
    let least = min(share.r, min(share.g, share.b));
    let middle = max(min(share.r, share.g), min(max(share.r, share.g), share.b));
    // Where shares tie, the corner that this picks gets no weight.
    let first_step = select(corner, corner + 1, share == vec3f(most));
    let second_step = select(corner + 1, corner, share == vec3f(least));
    return entry(corner) * (1.0 - most) + entry(first_step) * (most - middle)
        + entry(second_step) * (middle - least) + entry(corner + 1) * least;
}

fn along_red(corner: vec3i, share: vec3f) -> vec3f {
    return mix(entry(corner), entry(corner + vec3i(1, 0, 0)), share.r);
}

fn along_green(corner: vec3i, share: vec3f) -> vec3f {
    return mix(along_red(corner, share), along_red(corner + vec3i(0, 1, 0), share), share.g);
}

fn through_lattice(color: vec3f) -> vec3f {
    let last = f32(params.lattice_side - 1);
    let position = saturate((color - params.lattice_start) * params.lattice_scale) * last;
    let cell = min(floor(position), vec3f(last - 1.0));
    let share = position - cell;
    if params.tetrahedral {
        return tetrahedral(vec3i(cell), share);
    }
    return mix(along_green(vec3i(cell), share), along_green(vec3i(cell) + vec3i(0, 0, 1), share), share.b);
}

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    var result = color.rgb;
    if params.curve_length > 0 {
        result = through_curves(result);
    }
    if params.lattice_side > 0 {
        result = through_lattice(result);
    }
    return vec4f(result, color.a);
}
