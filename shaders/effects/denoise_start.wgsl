// The light, with its variance in alpha.
fn effect(light: vec4f, noise: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(light.rgb, params.boldness * noise.r);
}
