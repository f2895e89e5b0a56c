// FXAA 3.11 (Lottes 2011) at quality preset 39, and a five-tap cross filter. Both take encoded colour.
// The original's bilinear samples always fall on or midway between pixels, so here they are exact averages.

// How far each step of the search goes from the pixel. It takes the last one without looking.
const DISTANCES = array(1.0, 2.0, 3.0, 4.0, 5.0, 6.5, 8.5, 10.5, 12.5, 14.5, 18.5, 26.5);

// In noise, the two sides of a comparison are often the same sum in another order. Rounding must not decide those.
const TIE = 4e-6;

fn luma_at(pixel: vec2i) -> f32 {
    return fetch_second(pixel).r;
}

// An edge runs between two lines of pixels. Its luma is the sum of a pixel of each.
struct Edge {
    pixel: vec2i,
    across: vec2i,
    luma: f32,
    // How far from that luma the edge counts as ended.
    tolerance: f32,
}

struct End {
    distance: f32,
    // The luma there, less the edge's.
    difference: f32,
}

// `first_luma` is the luma one pixel along, which lies among the neighbours that have already been read.
fn find_end(edge: Edge, along: vec2i, first_luma: f32) -> End {
    var difference = first_luma - edge.luma;
    for (var step = 1; step < 11; step++) {
        if abs(difference) >= edge.tolerance {
            return End(DISTANCES[step - 1], difference);
        }
        // The two pixels at that distance, or just short of it.
        let near = edge.pixel + along * i32(DISTANCES[step]);
        let far = near + edge.across;
        var luma = luma_at(near) + luma_at(far);
        if fract(DISTANCES[step]) != 0.0 {
            luma = 0.5 * (luma + luma_at(near + along) + luma_at(far + along));
        }
        difference = luma - edge.luma;
    }
    return End(select(DISTANCES[11], DISTANCES[10], abs(difference) >= edge.tolerance), difference);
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
        let around = fetch(pixel + vec2i(0, -1)) + fetch(pixel + vec2i(-1, 0))
            + fetch(pixel + vec2i(1, 0)) + fetch(pixel + vec2i(0, 1));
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
    let is_horizontal = bend_down + TIE >= bend_across;
    let along = select(vec2i(0, 1), vec2i(1, 0), is_horizontal);
    let before = select(w, n, is_horizontal);
    let after = select(e, s, is_horizontal);
    let faces_back = abs(before - m) + TIE >= abs(after - m);
    let other = select(after, before, faces_back);
    let edge = Edge(pixel, select(along.yx, -along.yx, faces_back), m + other, 0.5 * abs(other - m));

    let back_corner = select(select(ne, sw, is_horizontal), nw, faces_back);
    let ahead_corner = select(se, select(sw, ne, is_horizontal), faces_back);
    let back = find_end(edge, -along, select(n, w, is_horizontal) + back_corner);
    let ahead = find_end(edge, along, select(s, e, is_horizontal) + ahead_corner);
    let nearer_difference = select(ahead.difference, back.difference, back.distance < ahead.distance);
    let is_stair = (nearer_difference < 0.0) != (m < other);
    let edge_shift = select(0.0, 0.5 - min(back.distance, ahead.distance) / (back.distance + ahead.distance), is_stair);

    let surround = (2.0 * (n + s + w + e) + nw + ne + sw + se) * (1.0 / 12.0);
    let lone = smoothstep(0.0, 1.0, abs(surround - m) / contrast);
    return mix(color, fetch(pixel + edge.across), max(edge_shift, lone * lone * params.subpixel));
}
