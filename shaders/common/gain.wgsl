fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return within(vec4f(color.rgb * params.gain, color.a), 3.4028234e38);
}
