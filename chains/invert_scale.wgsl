struct Settings {
    factor: vec3f,
    strength: f32,
}

@group(0) @binding(0) var scene: texture_2d<f32>;
@group(0) @binding(1) var scene_sampler: sampler;
@group(0) @binding(2) var<uniform> settings: Settings;

struct Screen {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn full_screen(@builtin(vertex_index) index: u32) -> Screen {
    let uv = vec2f(f32(index & 1), f32(index >> 1)) * 2.0;
    return Screen(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

@fragment
fn invert(screen: Screen) -> @location(0) vec4f {
    let color = textureSample(scene, scene_sampler, screen.uv);
    // Colour is premultiplied, so white is the alpha.
    return vec4f(mix(color.rgb, color.a - color.rgb, settings.strength), color.a);
}

@fragment
fn scale(screen: Screen) -> @location(0) vec4f {
    let color = textureSample(scene, scene_sampler, screen.uv);
    return vec4f(color.rgb * settings.factor, color.a);
}
