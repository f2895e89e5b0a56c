fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return color;
}
