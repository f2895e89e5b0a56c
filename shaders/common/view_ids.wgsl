// Gives each ID a colour of its own, and the ID 0 black.
fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let id = bitcast<i32>(color.r);
    return vec4f(select(0.2 + 0.8 * noise(vec2i(id >> 16u, id & 0xffff), 0), vec3f(0.0), color.r == 0.0), 1.0);
}
