fn effect(pixel: vec2i) -> vec4f {
    return fetch(pixel + params.corner);
}
