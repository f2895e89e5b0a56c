// ACES 2.0 as a view: it takes light within AP1, and gives light within the display's gamut and peak.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let shown = aces2(clamp(color.rgb, vec3f(0.0), vec3f(params.brightest)));
    return vec4f(clamp(shown, vec3f(0.0), vec3f(params.peak)), color.a);
}
