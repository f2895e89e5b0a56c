const GREY = 0.18;

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    // Each channel's own noise is even, and their sum nearly normal. Both have a variance of 1.
    let own = (noise(pixel - params.origin, frame.number + params.seed * 0x3779b1) - 0.5) * sqrt(12.0);
    let together = (own.r + own.g + own.b) * inverseSqrt(3.0);
    // The two are correlated, so their blend is brought back to a variance of 1.
    let blend = vec2f(1.0 - params.color, params.color);
    let variance = dot(blend, blend) + 2.0 * inverseSqrt(3.0) * blend.x * blend.y;
    let grain = (together * blend.x + own * blend.y) * inverseSqrt(variance);
    // As with photons, the noise grows with the root of the light. It never takes more than there is.
    let light = max(color.rgb, vec3f(0.0));
    return vec4f(color.rgb + clamp(grain * params.strength * sqrt(light * GREY), -light, light), color.a);
}
