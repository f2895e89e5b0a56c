// The radius of a pixel's circle of confusion: negative in front of the focus, and positive behind it. `point` gives
// the depth that is in focus.

// In 1/m. Renderers give the sky a depth that is huge, infinite, zero or negative.
fn nearness(depth: f32) -> f32 {
    return select(0.0, 1.0 / max(depth * params.unit, 1e-6), depth > 0.0);
}

fn radius(pixel: vec2i) -> f32 {
    return clamp(params.gain * (nearness(point().r) - nearness(fetch(pixel).r)), -params.widest, params.widest);
}

// Colour is anti-aliased and depth is not, so a pixel just behind a sharper one holds some of that. Blurring it
// would leave a jagged edge, and a halo.
fn effect(pixel: vec2i) -> vec4f {
    let own = radius(pixel);
    let x = vec2i(1, 0);
    let nearest = min(min(radius(pixel - x), radius(pixel + x)), min(radius(pixel - x.yx), radius(pixel + x.yx)));
    return vec4f(select(own, nearest, abs(nearest) < own));
}
