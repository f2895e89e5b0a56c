fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let gain = params.gain * select(1.0, frame.gain, params.metered);
    return within(vec4f(color.rgb * gain, color.a), 3.4028234e38);
}
