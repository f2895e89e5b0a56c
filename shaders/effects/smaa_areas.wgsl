// Follows each edge to its ends, rebuilds the line that it is a step of, and gives the area that the line cuts off each
// pixel beside it: across the upper edge in red (this pixel) and green (the other), and across the left in blue and
// alpha. The paper looks the areas up in tables. Here they are worked out, so they are exact at any distance.

const DIAGONAL_SEARCH = 8;
// How much of its blending a true corner keeps.
const CORNER_ROUNDING = 0.25;

fn has_left(pixel: vec2i) -> bool {
    let edges = fetch(pixel).r;
    return edges == 1.0 || edges == 3.0;
}

fn has_top(pixel: vec2i) -> bool {
    return fetch(pixel).r >= 2.0;
}

// An edge is seen as if it lay above its pixel and ran along x. `along` is the real direction of that.
fn has_edge(pixel: vec2i, along: vec2i) -> bool {
    return select(has_left(pixel), has_top(pixel), along.x == 1);
}

// The edge across that one, at the pixel's start.
fn has_crossing(pixel: vec2i, along: vec2i) -> bool {
    return has_edge(pixel, along.yx);
}

struct End {
    // How many pixels the edge runs on past this one.
    distance: f32,
    // Whether a crossing edge goes from there into this pixel's side, and into the other.
    crossings: vec2f,
    // Whether that crossing is at least two pixels long, which makes it a corner and no step.
    corners: vec2f,
}

// `sign` is -1 to look backwards.
fn find_end(pixel: vec2i, along: vec2i, sign: i32) -> End {
    let other = -along.yx;
    // The boundary between one pixel and the next is the start of the later one.
    let start = pixel + along * max(sign, 0);
    var distance = 0;
    for (; distance < params.search; distance++) {
        let boundary = start + along * (sign * distance);
        let goes_on = has_edge(pixel + along * (sign * (distance + 1)), along);
        if !goes_on | has_crossing(boundary, along) | has_crossing(boundary + other, along) {
            break;
        }
    }
    let boundary = start + along * (sign * distance);
    let crossings = vec2(has_crossing(boundary, along), has_crossing(boundary + other, along));
    let corners = vec2(has_crossing(boundary - other, along), has_crossing(boundary + 2 * other, along));
    return End(f32(distance), vec2f(crossings), vec2f(corners));
}

// The area over this pixel of a line that falls from half a pixel at an end to nothing in the middle of the edge.
fn wedge(distance: f32, length: f32) -> f32 {
    let left = max(1.0 - 2.0 * vec2f(distance, distance + 1.0) / length, vec2f(0.0));
    return (left.x * left.x - left.y * left.y) * length / 8.0;
}

fn straight_areas(pixel: vec2i, along: vec2i) -> vec2f {
    let first = find_end(pixel, along, -1);
    let last = find_end(pixel, along, 1);
    let length = first.distance + last.distance + 1.0;
    // 1 where the line ends in this pixel's side, and -1 in the other. At a junction it carries on as it came.
    let told = vec2f(first.crossings.x - first.crossings.y, last.crossings.x - last.crossings.y);
    let sides = told - told.yx * vec2f(first.crossings.x * first.crossings.y, last.crossings.x * last.crossings.y);
    var wedges = vec2f(wedge(first.distance, length), wedge(last.distance, length));
    if sides.x * sides.y > 0.0 {
        // A short U is part of a curve, which bulges out past the two straight lines.
        wedges = mix(0.5 * sqrt(wedges), wedges, saturate(length / 32.0));
    }
    let kept = 1.0 - (1.0 - CORNER_ROUNDING) * vec4f(first.corners, last.corners);
    return vec2f(dot(wedges * max(sides, vec2f(0.0)), kept.xz), dot(wedges * max(-sides, vec2f(0.0)), kept.yw));
}

// A diagonal is seen as if it rose to the right. With a `mirror` of -1, it really falls.
fn has_riser(pixel: vec2i, mirror: i32) -> bool {
    return has_left(pixel + vec2i(max(-mirror, 0), 0));
}

// How many whole steps follow this pixel's, each of a riser and a top.
fn count_steps(pixel: vec2i, step: vec2i, mirror: i32) -> i32 {
    var count = 0;
    for (; count < DIAGONAL_SEARCH; count++) {
        let next = pixel + step * (count + 1);
        if !(has_top(next) & has_riser(next, mirror)) {
            break;
        }
    }
    return count;
}

// How deep the line lies in the steps at an end, from 0 to 1, and the variance of that. An end may tell nothing.
fn depth(is_deep: bool, is_shallow: bool) -> vec2f {
    return select(vec2f(0.5, 1.0 / 12.0), vec2f(f32(is_deep), 0.0), is_deep != is_shallow);
}

fn diagonal_areas(pixel: vec2i, mirror: i32) -> vec2f {
    let right = vec2i(mirror, 0);
    let up = vec2i(mirror, -1);
    var below = 0;
    if has_riser(pixel, mirror) {
        below = count_steps(pixel, -up, mirror);
        below += i32(below < DIAGONAL_SEARCH && has_top(pixel - up * (below + 1)));
    }
    let above = count_steps(pixel, up, mirror);
    if below + above <= 2 {
        return vec2f(0.0);
    }
    let lowest = pixel - up * below;
    let highest = pixel + up * above;
    let first = depth(has_riser(lowest, mirror), has_top(lowest - right));
    let last = depth(has_top(highest + right), has_riser(highest + up, mirror));
    let unknown = depth(false, false);
    let ends = mat2x2f(select(unknown, first, below < DIAGONAL_SEARCH), select(unknown, last, above < DIAGONAL_SEARCH));
    let line = mix(ends[0], ends[1], (f32(below) + 0.5) / f32(below + above + 1));
    return 0.5 * (vec2f(line.x * line.x, (1.0 - line.x) * (1.0 - line.x)) + line.y);
}

fn effect(pixel: vec2i) -> vec4f {
    var areas = vec4f(0.0);
    if has_top(pixel) {
        let diagonal = diagonal_areas(pixel, 1) + diagonal_areas(pixel, -1);
        if diagonal.x + diagonal.y > 0.0 {
            return vec4f(diagonal, 0.0, 0.0);
        }
        areas = vec4f(straight_areas(pixel, vec2i(1, 0)), 0.0, 0.0);
    }
    if has_left(pixel) {
        areas = vec4f(areas.xy, straight_areas(pixel, vec2i(0, 1)));
    }
    return areas;
}
