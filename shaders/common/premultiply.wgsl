fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(color.rgb * color.a, color.a);
}
