struct Fog {
    color: vec3f,
    // The share of light lost for each unit of depth.
    density: f32,
}

@group(0) @binding(0) var scene: texture_2d<f32>;
@group(0) @binding(1) var depth: texture_2d<f32>;
@group(0) @binding(2) var<uniform> fog: Fog;

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(position.xy);
    let clear = exp(-clamp(fog.density * textureLoad(depth, pixel, 0).r, 0.0, 80.0));
    return textureLoad(scene, pixel, 0) * clear + vec4f(fog.color, 1.0) * (1.0 - clear);
}
