// Alpha stays, and so does a pixel that holds nothing at all, or the matte would get a haze around it.
fn effect(noisy: vec4f, clean: vec4f, pixel: vec2i) -> vec4f {
    let mixed = noisy.rgb * (1.0 - params.strength) + clean.rgb * params.strength;
    return select(vec4f(mixed, noisy.a), noisy, all(noisy == vec4f(0.0)));
}
