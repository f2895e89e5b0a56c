// Jimenez 2014: thirteen bilinear taps, which make five overlapping boxes of 4×4 texels. The inner box weighs a half
// and each outer one an eighth. Texels are addressed on an exact 2:1 grid, so a moving light keeps its energy.

// `corner` is the first of the 6×6 texels that the boxes cover.
fn plain(corner: vec2i) -> vec4f {
    // How many of the outer boxes, and of the inner one, cover each column or row.
    let outer = array(1.0, 1.0, 2.0, 2.0, 1.0, 1.0);
    let inner = array(0.0, 1.0, 1.0, 1.0, 1.0, 0.0);
    var sum = vec4f(0.0);
    for (var y = 0; y < 6; y++) {
        for (var x = 0; x < 6; x++) {
            sum += fetch(corner + vec2i(x, y)) * (outer[x] * outer[y] / 128.0 + inner[x] * inner[y] / 32.0);
        }
    }
    return sum;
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
