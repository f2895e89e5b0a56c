fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let towards_corner = length((vec2f(pixel) + 0.5 - params.centre) * params.scale);
    return vec4f(color.rgb * (1.0 - params.strength * smoothstep(params.radius, 1.0, towards_corner)), color.a);
}
