// The input at any position, in pixels, with pixel centres at whole numbers plus a half.
fn bilinear(position: vec2f) -> vec4f {
    let corner = floor(position - 0.5);
    let share = position - 0.5 - corner;
    let p = vec2i(corner);
    let above = mix(fetch(p), fetch(p + vec2i(1, 0)), share.x);
    let below = mix(fetch(p + vec2i(0, 1)), fetch(p + vec2i(1, 1)), share.x);
    return mix(above, below, share.y);
}
