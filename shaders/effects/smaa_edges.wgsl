// 1 if there is an edge on the pixel's left, plus 2 if there is one above it.

fn contrast(a: vec2i, b: vec2i) -> f32 {
    let difference = abs(fetch(a) - fetch(b));
    return max(max(difference.r, difference.g), max(difference.b, difference.a));
}

fn effect(pixel: vec2i) -> vec4f {
    let x = vec2i(1, 0);
    let y = vec2i(0, 1);
    let own = vec2f(contrast(pixel, pixel - x), contrast(pixel, pixel - y));
    let after = vec2f(contrast(pixel, pixel + x), contrast(pixel, pixel + y));
    let before = vec2f(contrast(pixel - x, pixel - 2 * x), contrast(pixel - y, pixel - 2 * y));
    // The eye misses an edge beside one of three times its contrast, and following it would break the stronger one's shape.
    let strongest = max(own, max(after, before));
    let is_edge = own >= vec2f(max(params.threshold, 0.35 * max(strongest.x, strongest.y)));
    return vec4f(dot(vec2f(is_edge), vec2f(1.0, 2.0)));
}
