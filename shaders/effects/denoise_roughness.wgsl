// The first stage of the estimate of noise.

// Light this far above middle grey, in several neighbours, is a lamp. Its edge is no noise, and must keep its energy.
const LAMP = 16.0;
// How much a guide's own roughness speaks for detail rather than noise, for albedo and for normals.
const TRUST = vec2f(100.0, 200.0);

fn brightest(light: vec3f) -> f32 {
    return max(light.r, max(light.g, light.b));
}

// How far the pixel departs from the smoothest line through it, which an edge leaves out. It gives that over the
// squared light, the logarithm of the same, the pixel's own squared light, and how much detail the guides show.
fn effect(pixel: vec2i) -> vec4f {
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
    var detail = vec2f(0.0);
    for (var index = 0; index < 4; index++) {
        if index < 2 {
            let ends = array(pixel + DIRECTIONS[index], pixel - DIRECTIONS[index]);
            detail.x += squared(0.5 * (fetch_tint(ends[0]) + fetch_tint(ends[1])).rgb - fetch_tint(pixel).rgb);
            detail.y += squared(0.5 * (fetch_normal(ends[0]) + fetch_normal(ends[1])).rgb - fetch_normal(pixel).rgb);
        }
        least = min(least, squared(means[index] - own));
        sum += squared(means[index] - own);
    }
    let explained = 1.0 + dot(min(detail, vec2f(1e3)), TRUST * params.has_guides);
    let relative = (least + 0.0065 * sum) / (squared(own) + DARK + around);
    return vec4f(relative, log2(relative + 1.4e-4), squared(own) + DARK, explained);
}
