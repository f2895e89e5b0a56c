// Estimates the variance of each pixel's light.

// Light this far above middle grey, in several neighbours, is a lamp. Its edge is no noise, and must keep its energy.
const LAMP = 16.0;
// Where the typical roughness is well below this, the render has converged and is left alone.
const CONVERGED = 0.009;

fn brightest(light: vec3f) -> f32 {
    return max(light.r, max(light.g, light.b));
}

// How far the pixel departs from the smoothest line through it, which an edge leaves out. It gives that over the
// squared light, the logarithm of the same, and the pixel's own squared light.
fn roughness(pixel: vec2i) -> vec4f {
    var means: array<vec3f, 4>;
    var around = 0.0;
    var lamps = 0.0;
    for (var index = 0; index < 8; index++) {
        let light = fetch(pixel + DIRECTIONS[index / 2] * (index % 2 * 2 - 1)).rgb;
        let clipped = min(light, vec3f(LAMP));
        lamps += f32(brightest(light) > LAMP);
        means[index / 2] += 0.5 * clipped;
        around += squared(clipped) / 8.0;
    }
    let own = select(fetch(pixel).rgb, min(fetch(pixel).rgb, vec3f(LAMP)), lamps >= 2.0);
    var least = 1e30;
    var sum = 0.0;
    for (var index = 0; index < 4; index++) {
        least = min(least, squared(means[index] - own));
        sum += squared(means[index] - own);
    }
    let relative = (least + 0.0065 * sum) / (squared(own) + DARK + around);
    return vec4f(relative, log2(relative + 1.4e-4), squared(own) + DARK, 1.0);
}

// Averages the roughness over the nearest pixels, and its logarithm, which edges hardly sway, over many.
fn averaged(pixel: vec2i, step: vec2i) -> vec3f {
    let near = 0.25 * (fetch(pixel - step).r + fetch(pixel + step).r) + 0.5 * fetch(pixel).r;
    var wide = 0.0;
    for (var index = -params.reach; index <= params.reach; index++) {
        let side = f32(params.reach + 1);
        wide += fetch(pixel + index * step).g * ((side - f32(abs(index))) / (side * side));
    }
    return vec3f(near, wide, fetch(pixel).b);
}

fn across(pixel: vec2i) -> vec4f {
    return vec4f(averaged(pixel, vec2i(1, 0)), 1.0);
}

fn down(pixel: vec2i) -> vec4f {
    let found = averaged(pixel, vec2i(0, 1));
    let near = found.r + 1e-7;
    let typical = exp2(found.g);
    return vec4f(sqrt(near * sqrt(near * typical)) * typical / (typical + CONVERGED) * found.b);
}
