// Lays the layers of `defocus` over each other, and over the guess at what the near ones hide.
fn effect(sharp: vec4f, radius: vec4f, near: vec4f, middle: vec4f, far: vec4f, hidden: vec4f, pixel: vec2i) -> vec4f {
    var sum = vec4f(hidden.rgb / max(hidden.a, 1e-30), 1.0) * f32(radius.r <= -params.in_focus);
    sum = far + sum * (1.0 - far.a);
    sum = middle + sum * (1.0 - middle.a);
    sum = near + sum * (1.0 - near.a);
    return vec4f(select(sharp.rgb, sum.rgb / max(sum.a, 1e-6), sum.a > 1e-6), 1.0);
}
