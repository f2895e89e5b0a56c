fn brightness(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

fn effect(pixel: vec2i) -> vec4f {
    var sum = vec3f(0.0);
    var count = 0.0;
    var brightest = 0.0;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            if x == 0 && y == 0 {
                continue;
            }
            // Past the edge, `fetch` may give the pixel itself, which would hide a firefly there.
            let neighbour = pixel + vec2i(x, y);
            let exists = u32(neighbour.y) < u32(fetch_size.y) && (params.wraps || u32(neighbour.x) < u32(fetch_size.x));
            let light = select(vec3f(0.0), fetch(neighbour).rgb, exists);
            sum += 0.125 * light;
            count += select(0.0, 0.125, exists);
            brightest = max(brightest, brightness(light));
        }
    }
    let color = fetch(pixel);
    let is_firefly = count > 0.0 && brightness(color.rgb) > max(params.ratio * brightest, params.floor);
    let calmed = color.rgb * (1.0 - params.strength) + sum * (params.strength / max(count, 0.125));
    return vec4f(select(color.rgb, calmed, is_firefly), color.a);
}
