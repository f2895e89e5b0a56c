// The mean luminance of a run of pixels along one axis. Runs are `params.length` long on average, and never over 16.
fn effect(pixel: vec2i) -> vec4f {
    let block = f32(dot(pixel, params.axis));
    let first = i32(block * params.length + 1e-3);
    let count = i32((block + 1.0) * params.length + 1e-3) - first;
    let start = pixel * (1 - params.axis) + first * params.axis;
    var sum = 0.0;
    for (var index = 0; index < 16; index++) {
        let light = clamp(fetch(start + index * params.axis).rgb, vec3f(0.0), vec3f(1e30));
        sum += select(0.0, dot(light, vec3f(0.212671, 0.715160, 0.072169)), index < count);
    }
    return vec4f(sum / f32(max(count, 1)));
}
