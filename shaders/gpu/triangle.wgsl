// One triangle that covers the screen. The executor defines `Varyings`, and `varyings` for a position and a uv.

@vertex
fn main(@builtin(vertex_index) index: u32) -> Varyings {
    let corner = vec2f(vec2u(index & 1, index >> 1)) * 4.0 - 1.0;
    return varyings(vec4f(corner, 0.0, 1.0), corner * vec2f(0.5, -0.5) + 0.5);
}
