// One pass of one arm. Each tap is a quadratic B-spline across the arm, whose width does not depend on where between
// two texels it falls, so the arm has no beads.

// No light comes from outside the frame.
fn inside(texel: vec2i) -> vec3f {
    let exists = u32(texel.y) < u32(fetch_size.y) && (params.wraps || u32(texel.x) < u32(fetch_size.x));
    return select(vec3f(0.0), fetch(texel).rgb, exists);
}

fn effect(pixel: vec2i) -> vec4f {
    var sum = vec3f(0.0);
    var weight = params.gain;
    for (var tap = 0; tap < params.taps; tap++) {
        let offset = -f32(tap) * params.stride;
        let between = dot(offset - round(offset), vec2f(params.across));
        let nearest = pixel + vec2i(round(offset));
        sum += inside(nearest - params.across) * (weight * 0.5 * (0.5 - between) * (0.5 - between));
        sum += inside(nearest) * (weight * (0.75 - between * between));
        sum += inside(nearest + params.across) * (weight * 0.5 * (0.5 + between) * (0.5 + between));
        weight *= params.fade;
    }
    return vec4f(sum, 1.0);
}
