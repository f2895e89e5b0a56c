// Colour, with its differences about as a display shows them.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(sqrt(color.rgb / (1.0 + color.rgb) + 1e-4), 1.0);
}
