// Counts a pixel that holds NaN or infinity. It goes by bits, since WGSL may assume that floats are finite.
fn count_if_bad(color: vec4f, pixel: vec2i) {
    let infinity = vec4u(0x7f800000);
    tally(select(-1, 0, any((bitcast<vec4u>(color) & infinity) == infinity)), 0.0, pixel);
}
