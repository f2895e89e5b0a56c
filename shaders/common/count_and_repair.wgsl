// Follows a user's function, which may give NaN or infinity.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    count_if_bad(color, pixel);
    return finite(color);
}
