// Carries a signal on in a straight line past black and white, where its light lies outside them. A table's reader then
// clips between two entries at the right place, rather than rounding the corner off.

// Those of the sRGB curve, which are near enough for the others.
const SLOPE_AT_BLACK = 12.92;
const SLOPE_AT_WHITE = 0.44;

fn effect(signal: vec4f, light: vec4f, pixel: vec2i) -> vec4f {
    let beyond = SLOPE_AT_BLACK * min(light.rgb, vec3f(0.0)) + SLOPE_AT_WHITE * max(light.rgb - 1.0, vec3f(0.0));
    let extended = clamp(saturate(signal.rgb) + beyond, vec3f(-0.25), vec3f(1.25));
    return vec4f(select(signal.rgb, extended, params.carries_on), 1.0);
}
