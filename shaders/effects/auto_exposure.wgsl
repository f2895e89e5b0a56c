// `exposure().x` is the factor that metering chose for this frame.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return within(vec4f(color.rgb * exposure().x, color.a), 3.4028234e38);
}
