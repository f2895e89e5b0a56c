fn effect(picture: vec4f, bar: vec4f, pixel: vec2i) -> vec4f {
    let inside = pixel - params.corner;
    return select(bar, picture, all(inside >= vec2i(0)) && all(inside < params.size));
}
