// Jimenez 2014: thirteen bilinear taps, which make five overlapping boxes of 4×4 texels. The inner box weighs a half
// and each outer one an eighth. Texels are addressed on an exact 2:1 grid, so a moving light keeps its energy.

// Adds six texels of a row, which `outer` of the outer boxes cover, and `inner` of the inner one.
// They are written out because a GPU's compiler does not unroll the loops that wgpu has put guards on.
fn add_row(sum: vec4f, start: vec2i, outer: f32, inner: f32) -> vec4f {
    let weights = outer / 128.0 * vec3f(1.0, 1.0, 2.0) + inner / 32.0 * vec3f(0.0, 1.0, 1.0);
    return sum + fetch(start) * weights[0] + fetch(start + vec2i(1, 0)) * weights[1]
        + fetch(start + vec2i(2, 0)) * weights[2] + fetch(start + vec2i(3, 0)) * weights[2]
        + fetch(start + vec2i(4, 0)) * weights[1] + fetch(start + vec2i(5, 0)) * weights[0];
}

// `corner` is the first of the 6×6 texels that the boxes cover.
fn plain(corner: vec2i) -> vec4f {
    var sum = add_row(vec4f(0.0), corner, 1.0, 0.0);
    sum = add_row(sum, corner + vec2i(0, 1), 1.0, 1.0);
    sum = add_row(sum, corner + vec2i(0, 2), 2.0, 1.0);
    sum = add_row(sum, corner + vec2i(0, 3), 2.0, 1.0);
    sum = add_row(sum, corner + vec2i(0, 4), 1.0, 1.0);
    return add_row(sum, corner + vec2i(0, 5), 1.0, 0.0);
}

fn box(corner: vec2i) -> vec4f {
    var sum = vec4f(0.0);
    for (var y = 0; y < 4; y++) {
        for (var x = 0; x < 4; x++) {
            sum += fetch(corner + vec2i(x, y)) * (1.0 / 16.0);
        }
    }
    return sum;
}

// Karis 2013. Dividing by the sum of the weights keeps a flat field as it is.
fn karis(corner: vec2i) -> vec4f {
    let offsets = array(vec2i(1, 1), vec2i(0, 0), vec2i(2, 0), vec2i(0, 2), vec2i(2, 2));
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var index = 0; index < 5; index++) {
        let color = box(corner + offsets[index]);
        let weight = select(0.125, 0.5, index == 0) / (1.0 + clamp(max(color.r, max(color.g, color.b)), 0.0, 1e30));
        sum += color * weight;
        total += weight;
    }
    return sum / total;
}

fn effect(pixel: vec2i) -> vec4f {
    if params.karis {
        return karis(2 * pixel - 2);
    }
    return plain(2 * pixel - 2);
}
