// sRGB, for each stop from six below grey to six above.
const PALETTE = array(
    vec3f(0.00, 0.00, 0.00),
    vec3f(0.25, 0.00, 0.45),
    vec3f(0.10, 0.10, 0.80),
    vec3f(0.00, 0.45, 0.90),
    vec3f(0.00, 0.65, 0.60),
    vec3f(0.20, 0.70, 0.20),
    vec3f(0.46, 0.46, 0.46),
    vec3f(0.85, 0.85, 0.45),
    vec3f(1.00, 0.85, 0.00),
    vec3f(1.00, 0.50, 0.00),
    vec3f(0.90, 0.05, 0.05),
    vec3f(1.00, 0.55, 0.75),
    vec3f(1.00, 1.00, 1.00),
);

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let stops = log2(clamp(dot(color.rgb, params.luminance) / params.grey, 1e-3, 1e3));
    return vec4f(PALETTE[i32(clamp(round(stops), -6.0, 6.0)) + 6], color.a);
}
