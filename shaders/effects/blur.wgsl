// One axis of a Gaussian blur.

fn tap(pixel: vec2i, index: i32) -> vec4f {
    let offset = f32(index) * params.spacing;
    let before = pixel + params.axis * i32(floor(offset));
    if params.on_pixels {
        return fetch(before);
    }
    return mix(fetch(before), fetch(before + params.axis), fract(offset));
}

fn weight(index: i32) -> f32 {
    return exp(max(params.falloff * f32(index * index), -80.0));
}

fn effect(pixel: vec2i) -> vec4f {
    var total = 0.0;
    for (var index = -params.radius; index <= params.radius; index++) {
        total += weight(index);
    }
    var sum = vec4f(0.0);
    for (var index = -params.radius; index <= params.radius; index++) {
        sum += tap(pixel, index) * (weight(index) / total);
    }
    return sum;
}
