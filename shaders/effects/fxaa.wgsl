// FXAA 3.11 (Lottes 2011) at quality preset 39, and a five-tap cross filter. Both take encoded colour.
// The original's bilinear samples always fall on or midway between pixels, so here they are exact averages.

// How far along the edge the search looks, in pixels. It takes the last step without looking.
const DISTANCES = array(1.0, 2.0, 3.0, 4.0, 5.0, 6.5, 8.5, 10.5, 12.5, 14.5, 18.5);
const FARTHEST = 26.5;

fn luma_at(pixel: vec2i) -> f32 {
    return dot(fetch(pixel).rgb, vec3f(0.299, 0.587, 0.114));
}

struct Edge {
    // The pixel, and its neighbour on the other side of the edge.
    near: vec2i,
    far: vec2i,
    // Their mean luma, and how far from that the edge counts as ended.
    luma: f32,
    tolerance: f32,
}

struct End {
    distance: f32,
    // The luma there, less the edge's.
    difference: f32,
}

fn luma_on(edge: Edge, offset: vec2i) -> f32 {
    return 0.5 * (luma_at(edge.near + offset) + luma_at(edge.far + offset));
}

fn find_end(edge: Edge, along: vec2i) -> End {
    var difference = 0.0;
    for (var step = 0; step < 11; step++) {
        let distance = DISTANCES[step];
        var luma = luma_on(edge, along * i32(distance));
        if fract(distance) != 0.0 {
            luma = 0.5 * (luma + luma_on(edge, along * (i32(distance) + 1)));
        }
        difference = luma - edge.luma;
        if abs(difference) >= edge.tolerance {
            return End(distance, difference);
        }
    }
    return End(FARTHEST, difference);
}

fn effect(pixel: vec2i) -> vec4f {
    let color = fetch(pixel);
    let n = luma_at(pixel + vec2i(0, -1));
    let w = luma_at(pixel + vec2i(-1, 0));
    let m = luma_at(pixel);
    let e = luma_at(pixel + vec2i(1, 0));
    let s = luma_at(pixel + vec2i(0, 1));
    let brightest = max(max(max(n, s), max(w, e)), m);
    let contrast = brightest - min(min(min(n, s), min(w, e)), m);
    if params.is_cross {
        let around = fetch(pixel + vec2i(0, -1)) + fetch(pixel + vec2i(-1, 0)) + fetch(pixel + vec2i(1, 0)) + fetch(pixel + vec2i(0, 1));
        return mix(color, 0.25 * around, saturate(0.5 * contrast));
    }
    if contrast < max(params.floor, params.threshold * brightest) {
        return color;
    }

    let nw = luma_at(pixel + vec2i(-1, -1));
    let ne = luma_at(pixel + vec2i(1, -1));
    let sw = luma_at(pixel + vec2i(-1, 1));
    let se = luma_at(pixel + vec2i(1, 1));
    let bend_down = abs(nw + sw - 2.0 * w) + 2.0 * abs(n + s - 2.0 * m) + abs(ne + se - 2.0 * e);
    let bend_across = abs(nw + ne - 2.0 * n) + 2.0 * abs(w + e - 2.0 * m) + abs(sw + se - 2.0 * s);
    let is_horizontal = bend_down >= bend_across;
    let along = select(vec2i(0, 1), vec2i(1, 0), is_horizontal);
    let before = select(w, n, is_horizontal);
    let after = select(e, s, is_horizontal);
    let faces_back = abs(before - m) >= abs(after - m);
    let other = select(after, before, faces_back);
    let edge = Edge(pixel, pixel + select(along.yx, -along.yx, faces_back), 0.5 * (m + other), 0.25 * abs(other - m));

    let back = find_end(edge, -along);
    let ahead = find_end(edge, along);
    let nearer_difference = select(ahead.difference, back.difference, back.distance < ahead.distance);
    let is_stair = (nearer_difference < 0.0) != (m < edge.luma);
    let edge_shift = select(0.0, 0.5 - min(back.distance, ahead.distance) / (back.distance + ahead.distance), is_stair);

    let surround = (2.0 * (n + s + w + e) + nw + ne + sw + se) * (1.0 / 12.0);
    let lone = smoothstep(0.0, 1.0, abs(surround - m) / contrast);
    return mix(color, fetch(edge.far), max(edge_shift, lone * lone * params.subpixel));
}
