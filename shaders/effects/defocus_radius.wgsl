// The radius of a pixel's circle of confusion: negative in front of the focus, and positive behind it. `point` gives
// the depth that is in focus.

// In 1/m. Renderers give the sky a depth that is huge, infinite, zero or negative.
fn nearness(depth: f32) -> f32 {
    return select(0.0, 1.0 / max(depth * params.unit, 1e-6), depth > 0.0);
}

fn effect(depth: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(clamp(params.gain * (nearness(point().r) - nearness(depth.r)), -params.widest, params.widest));
}
