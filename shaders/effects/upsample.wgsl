// Jimenez 2014: nine bilinear taps, weighted (1, 2, 1) on each axis and `params.radius` texels apart.
// On an exact 2:1 grid, that is one fixed weight for each texel near an even pixel and another near an odd one.

// The weight of a texel that lies `distance` from the pixel.
fn tent(distance: f32) -> f32 {
    let covered = max(1.0 - abs(distance + vec3f(-params.radius, 0.0, params.radius)), vec3f(0.0));
    return dot(covered, vec3f(0.25, 0.5, 0.25));
}

fn weight(tap: i32, pixel: i32) -> f32 {
    return select(tent(f32(tap) - 0.75), tent(f32(tap) - 0.25), (pixel & 1) == 1);
}

fn enlarged(pixel: vec2i) -> vec4f {
    let first = (pixel - 1) >> vec2u(1);
    var sum = vec4f(0.0);
    for (var y = -params.reach; y <= params.reach + 1; y++) {
        var row = vec4f(0.0);
        for (var x = -params.reach; x <= params.reach + 1; x++) {
            row += fetch(first + vec2i(x, y)) * weight(x, pixel.x);
        }
        sum += row * weight(y, pixel.y);
    }
    return sum;
}

fn alone(pixel: vec2i) -> vec4f {
    let color = enlarged(pixel);
    return vec4f(color.rgb * params.amount, color.a);
}

fn onto(base: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(base.rgb * params.keep + alone(pixel).rgb, base.a);
}
