// Brings a texture to another size without mixing its values. `params.ratio` is input pixels for each output pixel.
fn effect(pixel: vec2i) -> vec4f {
    return fetch(vec2i(floor(params.origin + (vec2f(pixel) + 0.5) * params.ratio)));
}
