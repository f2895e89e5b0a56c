// Into and out of a level of a wide blur, along the axes where `params.axes` is 1.
// A level starts `params.margins` of its texels, each two of the level above, before the picture does.

fn halved(pixel: vec2i) -> vec4f {
    let weights = array(0.125, 0.375, 0.375, 0.125);
    let first = (pixel << vec2u(params.axes)) - params.axes - 2 * params.margins;
    var sum = vec4f(0.0);
    for (var y = 0; y <= 3 * params.axes.y; y++) {
        for (var x = 0; x <= 3 * params.axes.x; x++) {
            let weight = select(vec2f(1.0), vec2f(weights[x], weights[y]), params.axes == vec2i(1));
            sum += fetch(first + vec2i(x, y)) * (weight.x * weight.y);
        }
    }
    return sum;
}

fn doubled(pixel: vec2i) -> vec4f {
    let first = (pixel - params.axes + 2 * params.margins) >> vec2u(params.axes);
    let share = select(vec2f(0.75), vec2f(0.25), (pixel & vec2i(1)) == vec2i(1));
    let above = mix(fetch(first), fetch(first + vec2i(params.axes.x, 0)), share.x);
    let below = mix(fetch(first + vec2i(0, params.axes.y)), fetch(first + params.axes), share.x);
    return mix(above, below, share.y);
}

fn effect(pixel: vec2i) -> vec4f {
    if params.halving {
        return halved(pixel);
    }
    return doubled(pixel);
}
