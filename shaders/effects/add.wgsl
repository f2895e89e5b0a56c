fn effect(base: vec4f, light: vec4f, pixel: vec2i) -> vec4f {
    return within(vec4f(base.rgb + params.amount * light.rgb, base.a), 3.4028234e38);
}
