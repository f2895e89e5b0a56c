fn largest(values: vec4f) -> f32 {
    return max(max(values.r, values.g), max(values.b, values.a));
}

// The largest difference of a channel, and the sum of the squared differences over its square.
fn effect(first: vec4f, second: vec4f, pixel: vec2i) -> vec4f {
    let each = abs(within(first - second, 3e38));
    let most = largest(each);
    let differs = most > params.rounding * largest(vec4f(abs(first.rgb), 0.0));
    let shares = each / max(most, 1e-37);
    return select(vec4f(0.0), vec4f(most, dot(shares, shares), 0.0, 1.0), differs);
}
