// Porter and Duff 1984, on premultiplied colour.
fn effect(front: vec4f, back: vec4f, pixel: vec2i) -> vec4f {
    return within(front + back * (1.0 - saturate(front.a)), 3.4028234e38);
}
