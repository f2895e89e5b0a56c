// Luminance is in stops from middle grey, and gain in stops too.

// The gain's pyramid is made for eight levels of luminance, so far apart and from this one up.
const DARKEST = -8.0;
const SPACING = 2.25;
// A difference of up to so many stops is texture, and a greater one an edge of the light.
const TEXTURE = 1.1;

fn stops(color: vec4f, pixel: vec2i) -> vec4f {
    let luminance = dot(clamp(color.rgb, vec3f(0.0), vec3f(1e20)), params.luminance);
    return vec4f(clamp(log2(max(luminance, 1e-6)), DARKEST, DARKEST + 7.0 * SPACING));
}

// The stops of the surface itself times its coverage, and that coverage.
fn covered_stops(color: vec4f, pixel: vec2i) -> vec4f {
    let coverage = saturate(color.a);
    return vec4f(stops(color / max(coverage, 1e-6), pixel).r * coverage, coverage, 0.0, 1.0);
}

// The gain of an even area. It starts gently at grey, and never has a slope of -1, so brighter stays brighter.
fn curve(level: vec4f) -> vec4f {
    let away = sqrt(level * level + 1.0) - 1.0;
    // Towards black the lift levels off, or a black sky would turn to noise.
    let lift = 0.9 * params.shadows * away * inverseSqrt(1.0 + away * away / 64.0);
    return select(-0.85 * params.highlights * away, lift, level < vec4f(0.0));
}

// The gain of a pixel, as seen from areas of these levels.
fn seen_from(levels: vec4f, own: f32) -> vec4f {
    return curve(own - clamp(own - levels, vec4f(-TEXTURE), vec4f(TEXTURE)));
}

fn darker_gains(own: vec4f, pixel: vec2i) -> vec4f {
    return seen_from(DARKEST + SPACING * vec4f(0.0, 1.0, 2.0, 3.0), own.r);
}

fn brighter_gains(own: vec4f, pixel: vec2i) -> vec4f {
    return seen_from(DARKEST + SPACING * vec4f(4.0, 5.0, 6.0, 7.0), own.r);
}

fn coarsest(own: vec4f, pixel: vec2i) -> vec4f {
    return curve(own.rrrr);
}

// Adds this level's detail, from the two pyramids whose luminances are nearest to the pixel's.
fn refine(
    own: vec4f, gain: vec4f, darker: vec4f, darker_below: vec4f, brighter: vec4f, brighter_below: vec4f, pixel: vec2i,
) -> vec4f {
    let place = (own.r - DARKEST) / SPACING - vec4f(0.0, 1.0, 2.0, 3.0);
    let detail = (darker - darker_below) * saturate(1.0 - abs(place))
        + (brighter - brighter_below) * saturate(1.0 - abs(place - 4.0));
    return vec4f(gain.r + dot(detail, vec4f(1.0)));
}

// The same for a fine level, where it is enough to follow the edges.
fn sharpen(own: vec4f, gain: vec4f, below: vec4f, pixel: vec2i) -> vec4f {
    return gain.rrrr + seen_from(below.rrrr, own.r) - curve(below.rrrr);
}

fn apply(color: vec4f, gain: vec4f, pixel: vec2i) -> vec4f {
    return within(vec4f(color.rgb * exp2(gain.r), color.a), 3.4028234e38);
}
