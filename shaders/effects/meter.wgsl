// Sorts the lit pixels of the display window into bins by their log luminance.
fn effect(color: vec4f, pixel: vec2i) {
    let luminance = dot(color.rgb, params.luminance);
    // Unless the picture is to be flattened, a surface counts at its own brightness, however little it covers.
    let coverage = select(min(color.a, 1.0), 1.0, color.a <= 0.0);
    let stops = log2(clamp(luminance / coverage, 1.1754944e-38, 3.4028234e38));
    let bin = clamp(i32(stops * params.bins_per_stop + f32(params.bins / 2)), 0, params.bins - 1);
    let counts = luminance > 0.0 && all(pixel >= params.start) && all(pixel < params.end);
    tally(select(-1, bin, counts), trunc(stops * params.steps_per_stop), pixel);
}
