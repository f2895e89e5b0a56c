fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(dot(color.rgb, vec3f(0.299, 0.587, 0.114)));
}
