// Sorts luminance into bins that are equally many stops wide, around 1. Black goes into the first.
fn effect(color: vec4f, pixel: vec2i) {
    let luminance = clamp(dot(color.rgb, vec3f(0.2126, 0.7152, 0.0722)), params.darkest, 3e38);
    let bin = i32(log2(luminance) * params.bins_per_stop + f32(params.bins / 2));
    tally(clamp(bin, 0, params.bins - 1), luminance, pixel);
}
