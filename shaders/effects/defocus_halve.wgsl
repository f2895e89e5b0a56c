// Halves the samples that are blurred beyond `params.bound`, by the weights 1, 3, 3, 1 on each axis.

fn weight(texel: vec2i, place: vec2i) -> f32 {
    let beyond = fetch_radii(texel).r - params.bound * fetch(texel).a;
    let tent = array(0.125, 0.375, 0.375, 0.125);
    return select(0.0, tent[place.x] * tent[place.y], select((beyond <= 0.0), (beyond > 0.0), params.bound > 0.0));
}

fn light(pixel: vec2i) -> vec4f {
    var sum = vec4f(0.0);
    for (var y = 0; y < 4; y++) {
        for (var x = 0; x < 4; x++) {
            let texel = 2 * pixel - 1 + vec2i(x, y);
            sum += fetch(texel) * weight(texel, vec2i(x, y));
        }
    }
    return sum;
}

// The brightest samples decide the radius, or a lamp would get a halo of the sky's.
fn radii(pixel: vec2i) -> vec4f {
    var sum = vec3f(0.0);
    for (var y = 0; y < 4; y++) {
        for (var x = 0; x < 4; x++) {
            let texel = 2 * pixel - 1 + vec2i(x, y);
            let own = fetch(texel);
            let brightness = clamp((own.r + own.g + own.b) / max(own.a, 1e-6), 1e-6, 1e20);
            sum += vec3f(fetch_radii(texel).r * brightness, own.a * brightness, own.a) * weight(texel, vec2i(x, y));
        }
    }
    return vec4f(sum.x / max(sum.y, 1e-20) * sum.z);
}
