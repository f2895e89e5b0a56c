fn effect(color: vec4f, factor: vec4f, pixel: vec2i) -> vec4f {
    return within(vec4f(color.rgb * factor.rgb, color.a), 3.4028234e38);
}
