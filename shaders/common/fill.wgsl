fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(params.color, 1.0);
}
