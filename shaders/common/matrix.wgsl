fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    // The limit keeps the sums below infinity.
    return vec4f(params.matrix * within(color, 1e37).rgb, color.a);
}
