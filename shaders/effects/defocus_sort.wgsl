// Readies the samples of one layer for `defocus_gather.wgsl`. Each is divided by the area that it will be spread over.

struct Sample {
    // 1 if it belongs to the layer, and else 0.
    is_own: f32,
    // The share of its texel that lies in front of the layer.
    in_front: f32,
    // In texels.
    radius: f32,
    density: f32,
}

fn area(radius: f32) -> f32 {
    if params.widest > 4.0 {
        return 3.14159265 * (radius * radius + 1.0 / 12.0) / params.pixel_aspect;
    }
    // A small disc covers too few pixels for the formula.
    var sum = 0.0;
    for (var index = 0; index < params.count; index++) {
        if DISTANCES[index] < params.widest + 0.5 {
            sum += saturate(radius + (0.5 - DISTANCES[index]));
        }
    }
    return sum;
}

fn sample(share: f32, weighted_radius: f32) -> Sample {
    let signed = weighted_radius / max(share, 1e-6);
    let is_in_front = signed <= params.range.x;
    let is_own = !is_in_front && signed <= params.range.y;
    // What a smaller size has left out of a texel is sharper, so behind the focus it lies in front.
    let in_front = select(0.0, share, is_in_front) + select(0.0, 1.0 - share, params.range.x > 0.0);
    // The soft edge of a disc blurs too, and so do halving and doubling.
    let wanted = abs(clamp(signed, params.range.x, params.range.y)) / params.scale;
    let radius = sqrt(max(wanted * wanted - select(1.0, 0.25, params.scale == 1.0), 0.25));
    return Sample(f32(is_own), in_front, radius, 1.0 / area(radius));
}

fn light(color: vec4f, radius: vec4f, pixel: vec2i) -> vec4f {
    let own = sample(color.a, radius.r);
    return vec4f(color.rgb * (own.is_own * own.density), own.radius);
}

fn shares(color: vec4f, radius: vec4f, pixel: vec2i) -> vec4f {
    let own = sample(color.a, radius.r);
    return vec4f(vec2f(own.is_own * color.a, own.in_front) * own.density, 0.0, 1.0);
}
