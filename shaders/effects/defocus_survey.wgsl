// Whether any of a line of texels holds some of a layer.
fn effect(pixel: vec2i) -> vec4f {
    var most = 0.0;
    for (var index = params.range.x; index <= params.range.y; index++) {
        most = max(most, fetch(vec2i(pixel.x, pixel.y * params.stride) + index * params.step).r);
    }
    return vec4f(f32(most > 0.0));
}
