// FXAA 3.11 (Lottes 2011) at quality preset 39, and a five-tap cross filter. Both take encoded colour.
// The original's bilinear samples always fall on or midway between pixels, so here they are exact averages.

// How far each step of the search goes from the pixel. It takes the last one without looking.
const DISTANCES = array(1.0, 2.0, 3.0, 4.0, 5.0, 6.5, 8.5, 10.5, 12.5, 14.5, 18.5, 26.5);

const MOST_SHIFT = 0.5 - DISTANCES[0] / (DISTANCES[0] + DISTANCES[11]);

// In noise, the two sides of a comparison are often the same sum in another order. Rounding must not decide those.
const TIE = 4e-6;

fn luma_at(pixel: vec2i) -> f32 {
    return fetch_luma(pixel).r;
}

// The luma of the four pixels of which `corner` is the top left.
fn luma_of_block(corner: vec2i) -> f32 {
    return luma_at(corner) + luma_at(corner + vec2i(1, 0)) + luma_at(corner + vec2i(0, 1)) + luma_at(corner + 1);
}

// An edge runs between two lines of pixels. Its luma is the sum of a pixel of each.
struct Edge {
    // The upper or left of the two.
    pixel: vec2i,
    // From that to the other.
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

// Walks backwards or forwards, by the `sign`. The first difference comes from neighbours that have already been read.
fn find_end(edge: Edge, sign: i32, first_difference: f32) -> End {
    var end = End(DISTANCES[0], first_difference);
    for (var step = 1; step < 12; step++) {
        if !(abs(end.difference) < edge.tolerance) {
            break;
        }
        end.distance = DISTANCES[step];
        let at = edge.pixel + edge.across.yx * i32(floor(f32(sign) * end.distance));
        if fract(end.distance) == 0.0 {
            end.difference = luma_at(at) + luma_at(at + edge.across) - edge.luma;
        } else if step < 11 {
            end.difference = 0.5 * luma_of_block(at) - edge.luma;
        }
    }
    return end;
}

fn effect(pixel: vec2i) -> vec4f {
    let color = fetch(pixel);
    let n = luma_at(pixel + vec2i(0, -1));
    let w = luma_at(pixel + vec2i(-1, 0));
    let m = luma_at(pixel);
    let e = luma_at(pixel + vec2i(1, 0));
    let s = luma_at(pixel + vec2i(0, 1));
    let brightest = max(max(max(max(n, s), w), e), m);
    let contrast = brightest - min(min(min(min(n, s), w), e), m);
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
    let across = select(vec2i(1, 0), vec2i(0, 1), is_horizontal);
    let before = select(w, n, is_horizontal);
    let after = select(e, s, is_horizontal);
    let faces_back = abs(before - m) + TIE >= abs(after - m);
    let other = select(after, before, faces_back);
    let neighbour = pixel + across * select(1, -1, faces_back);

    let surround = (2.0 * ((n + s) + (w + e)) + ((nw + sw) + (ne + se))) * (1.0 / 12.0);
    let lone = smoothstep(0.0, 1.0, abs(surround - m) / contrast);
    let subpixel_shift = lone * lone * params.subpixel;

    let back_corner = select(select(ne, sw, is_horizontal), nw, faces_back);
    let ahead_corner = select(se, select(sw, ne, is_horizontal), faces_back);
    let luma = m + other;
    let first_back = select(n, w, is_horizontal) + back_corner - luma;
    let first_ahead = select(s, e, is_horizontal) + ahead_corner - luma;
    // A clean stair that ends between two pixels of a step meets the tolerance exactly, but for rounding.
    let tolerance = 0.5 * abs(other - m) - TIE / 8.0;
    // The pixel lies on a stair if its nearer end goes the way of `other`. So no search is needed when an end beside it
    // goes the opposite way, or when the longest stair would shift it less than its loneness does.
    let from_other = select(1.0, -1.0, m < other);
    let away = max(first_back * from_other, first_ahead * from_other);
    let is_settled = away >= tolerance || subpixel_shift >= MOST_SHIFT;
    let edge = Edge(min(pixel, neighbour), across, luma, select(tolerance, 0.0, is_settled));
    let back = find_end(edge, -1, first_back);
    let ahead = find_end(edge, 1, first_ahead);

    let nearer_difference = select(ahead.difference, back.difference, back.distance < ahead.distance);
    let stair_shift = 0.5 - min(back.distance, ahead.distance) / (back.distance + ahead.distance);
    let edge_shift = select(0.0, stair_shift, nearer_difference * from_other < 0.0);
    return mix(color, fetch(neighbour), max(edge_shift, subpixel_shift));
}
