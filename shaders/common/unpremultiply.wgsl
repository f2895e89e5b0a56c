// Straight alpha cannot hold light without coverage, such as a flame or a glow, so coverage rises until it can.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let coverage = saturate(max(max(color.r, color.g), max(color.b, color.a)));
    let straight = select(vec3f(0.0), within(color, 1e25).rgb / coverage, coverage > 1e-12);
    return vec4f(straight, coverage);
}
