fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    var c = within(color, 1e34).rgb * params.slope + params.offset;
    if any(params.power != vec3f(1.0)) || params.pivot_gain != 1.0 {
        c = select(c, min(pow(c, params.power) * params.pivot_gain, vec3f(1e37)), c > vec3f(0.0));
    }
    let grey = dot(c, params.luminance);
    return vec4f(c * params.saturation + grey * (1.0 - params.saturation), color.a);
}
