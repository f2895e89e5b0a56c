// Tallies how many stops each block that is not black lies above middle grey, in 65536ths.
fn effect(block: vec4f, pixel: vec2i) {
    tally(select(-1, 0, block.r > 1e-8), 65536.0 * log2(max(block.r, 1e-8) / 0.18), pixel);
}
