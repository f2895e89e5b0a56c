fn effect(value: vec4f, pixel: vec2i) -> vec4f {
    let inside = vec2f(pixel) + 0.5 - params.corner;
    let ramp = mix(params.range.x, params.range.y, saturate(inside.x / params.width));
    return select(value, vec4f(vec3f(select(ramp, exp2(ramp), params.is_in_stops)), 1.0), inside.y > 0.0);
}
