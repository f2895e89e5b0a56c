fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let light = clamp(color.rgb, vec3f(0.0), vec3f(params.clamp));
    if params.threshold == 0.0 {
        return vec4f(light, color.a);
    }
    let brightness = max(light.r, max(light.g, light.b));
    let into_knee = clamp(brightness - (params.threshold - params.knee), 0.0, 2.0 * params.knee);
    let above = max(into_knee * into_knee * (0.25 / max(params.knee, 1e-12)), brightness - params.threshold);
    return vec4f(light * (above / max(brightness, 1e-12)), color.a);
}
