// `covered` holds stops times coverage, and coverage. Where under a quarter is covered, the coarser level makes it up.
fn effect(covered: vec4f, coarser: vec4f, pixel: vec2i) -> vec4f {
    let own = covered.r / max(covered.g, 1e-20);
    return vec4f(select(mix(coarser.r, own, saturate(4.0 * covered.g)), own, params.is_coarsest));
}
