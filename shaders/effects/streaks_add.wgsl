fn effect(base: vec4f, arms: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(base.rgb + arms.rgb * params.gain, base.a);
}
