fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(mix(color.rgb, 1.0 - color.rgb, params.strength), color.a);
}
