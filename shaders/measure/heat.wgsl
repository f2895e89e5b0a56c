// Colours an error from 0 to 1. The colours are sRGB, from the Magma map of Smith and van der Walt.
const PALETTE = array(
    vec3f(0.001, 0.000, 0.014),
    vec3f(0.113, 0.065, 0.277),
    vec3f(0.317, 0.072, 0.485),
    vec3f(0.513, 0.148, 0.508),
    vec3f(0.716, 0.215, 0.475),
    vec3f(0.904, 0.320, 0.388),
    vec3f(0.987, 0.536, 0.382),
    vec3f(0.997, 0.770, 0.535),
    vec3f(0.987, 0.991, 0.750),
);

fn effect(error: vec4f, pixel: vec2i) -> vec4f {
    let place = 8.0 * saturate(error.r);
    let below = min(i32(place), 7);
    return vec4f(mix(PALETTE[below], PALETTE[below + 1], place - f32(below)), 1.0);
}
