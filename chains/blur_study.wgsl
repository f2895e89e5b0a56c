@group(0) @binding(0) var scene: texture_2d<f32>;
@group(0) @binding(1) var scene_sampler: sampler;

// A horizontal Gaussian with `radius` taps on each side.
fn blur(uv: vec2f, radius: i32) -> vec4f {
    let texel = 1.0 / f32(textureDimensions(scene).x);
    let sigma = max(f32(radius), 1.0) / 2.0;
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var tap = -radius; tap <= radius; tap++) {
        let weight = exp(-0.5 * f32(tap * tap) / (sigma * sigma));
        sum += weight * textureSampleLevel(scene, scene_sampler, uv + vec2f(f32(tap) * texel, 0.0), 0.0);
        total += weight;
    }
    return sum / total;
}

@fragment
fn copy(@location(0) uv: vec2f) -> @location(0) vec4f {
    return blur(uv, 0);
}

@fragment
fn blur5(@location(0) uv: vec2f) -> @location(0) vec4f {
    return blur(uv, 2);
}

@fragment
fn blur13(@location(0) uv: vec2f) -> @location(0) vec4f {
    return blur(uv, 6);
}
