// OpenColorIO generates `transform`.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    // The limit keeps its matrices from overflowing, and lies far past where any view or table ends.
    return vec4f(transform(vec4f(within(color, 1e30).rgb, 1.0)).rgb, color.a);
}
