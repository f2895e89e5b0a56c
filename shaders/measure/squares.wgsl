// Tallies what `differences.wgsl` gave, as a share of the square of the largest difference of all. The pixels that have
// that difference go into bin 1.
fn effect(own: vec4f, pixel: vec2i) {
    let share = own.r / extremes().y;
    tally(select(-1, i32(own.r == extremes().y), own.r > 0.0), share * share * own.g * params.steps, pixel);
}
