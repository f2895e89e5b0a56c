// Follows code that postfx did not write, which may give NaN or infinity.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return finite(color);
}
