// Noise strictly within half a code, so that exact codes, black and white among them, stay exact.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let codes = floor(saturate(color.rgb) * 255.0 + noise(pixel, -1));
    return vec4f(codes / 255.0, color.a);
}
