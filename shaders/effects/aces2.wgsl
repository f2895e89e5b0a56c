// The output transform of ACES 2.0, arranged to cost little: each power is taken once, and no table is searched.
// J is lightness and M colourfulness, in the appearance model of Hellwig and Fairchild 2022.

// Along the root of the achromatic response: what the tone scale multiplies that by, and its change to the next entry.
var aces2_tones: texture_2d<f32>;
// Hue is cut into equal cells, and each cell in two at this share of it, where the gamut's cusp may have a kink.
var aces2_kinks: texture_2d<f32>;
// For each such piece, the reach's M, the cusp's J and M, and the power of the upper hull. The first row has their
// values at the cell's start, and the second their change over the cell.
var aces2_pieces: texture_2d<f32>;

const ACES2_CONE_POWER = 0.42;
const ACES2_CONE_OFFSET = 27.13;

fn aces2_tone_gain(achromatic: f32) -> f32 {
    let place = sqrt(min(achromatic, params.most_achromatic)) * params.tones_per_root;
    let entry = textureLoad(aces2_tones, vec2i(i32(place), 0), 0);
    return entry.r + entry.g * fract(place);
}

fn aces2_of_hue(direction: vec2f) -> vec4f {
    // Turning the direction round puts a hue of 0 at the first cell.
    let place = (atan2(-direction.y, -direction.x) + 3.14159265) * (params.cells / 6.28318531);
    let cell = clamp(floor(place), 0.0, params.cells - 1.0);
    let share = place - cell;
    let piece = 2 * i32(cell) + i32(share > textureLoad(aces2_kinks, vec2i(i32(cell), 0), 0).r);
    return textureLoad(aces2_pieces, vec2i(piece, 0), 0) + share * textureLoad(aces2_pieces, vec2i(piece, 1), 0);
}

// The usual M of a hue, as a series of three harmonics in its cosine and sine.
fn aces2_usual_m(cosine: f32, sine: f32) -> f32 {
    let even = 60.65997 + cosine * (-12.31068 + cosine * (32.93798 + cosine * 31.5352));
    return params.usual_m * (even + sine * (5.47077 + cosine * (-12.74448 + cosine * 36.77456)));
}

// A toe that leaves 0 and `limit` where they are. `strength` and `softness` are given as squares.
fn aces2_toe(x: f32, limit: f32, strength: f32, softness: f32, root_of_softness: f32) -> f32 {
    let bend = sqrt(strength + softness);
    let scaled = x * (limit + bend) / (limit + root_of_softness);
    let half = 0.5 * (scaled - bend);
    return select(half + sqrt(max(half * half + root_of_softness * scaled, 0.0)), x, x > limit);
}

// Adds colour to shadows and takes it from highlights. `m` and `limit` are shares of the usual M, and `j` of the peak's.
fn aces2_compress_chroma(m: f32, limit: f32, j: f32) -> f32 {
    let below = max(1.0 - j, 0.001);
    let softness = j * j + params.expansion_softness;
    let gap = aces2_toe(limit - m, limit - 0.001, pow(below * params.expansion, 2.0), softness, sqrt(softness));
    return aces2_toe(limit - gap, limit, pow(j * params.compression, 2.0), below * below, below);
}

// The J at which the line that a colour is compressed along meets the grey axis.
fn aces2_grey_of(j: f32, m: f32, focus: f32, spread: f32) -> f32 {
    let a = m * spread;
    let lean = a * focus;
    let b = select(1.0 + lean + params.peak_j * a, 1.0 - lean, j < focus);
    let c = select(params.peak_j * lean + j, j, j < focus);
    return 2.0 * c / (b + sqrt(b * b + select(-4.0, 4.0, j < focus) * a * c));
}

// The M at which such a line meets a hull that rises from black by a power, to a corner.
fn aces2_hull(grey: f32, slope: f32, power: f32, corner: vec2f, corner_grey: f32) -> f32 {
    return corner_grey * pow(max(grey / corner_grey, 1e-20), power) * corner.y / (corner.x - slope * corner.y);
}

// Brings the colours between the display's gamut and the reach of AP1 into that gamut. It gives J and M.
fn aces2_compress_gamut(j: f32, m: f32, of_hue: vec4f) -> vec2f {
    let peak = params.peak_j;
    let cusp = of_hue.yz;
    let focus = mix(cusp.x, params.middle_j, min(1.3 - cusp.x * (1.0 / peak), 1.0));
    let height = 0.30103 * log2(max(0.7 * (peak - cusp.x) / max(peak - j, 0.0001), 1.0));
    let spread = 1.0 / (focus * (height * height + 1.0) * (peak * params.focus_distance));

    let grey = aces2_grey_of(j, m, focus, spread);
    let slope = select(peak - grey, grey, grey < focus) * (grey - focus) * spread;
    let cusp_grey = aces2_grey_of(cusp.x, cusp.y, focus, spread);
    let lower = aces2_hull(grey, slope, params.lower_hull_power, cusp, cusp_grey);
    let upper = aces2_hull(peak - grey, -slope, of_hue.w, vec2f(peak - cusp.x, cusp.y), peak - cusp_grey);
    let rounding = 0.12 * cusp.y;
    let overlap = max(rounding - abs(lower - upper), 0.0);
    let edge = min(lower, upper) - overlap * overlap * overlap / (6.0 * rounding * rounding);
    let reach = aces2_hull(grey, slope, 1.0 / params.j_power, vec2f(peak, of_hue.x), peak);

    let start = edge * max(edge / reach, 0.75);
    let excess = m - start;
    let room = (edge - start) * (reach - start);
    let kept = select(m, start + excess * room / (room + excess * (reach - edge)), excess > 0.0 && start < edge);
    return select(vec2f(j, 0.0), vec2f(grey + kept * slope, kept), j <= peak && edge > 0.0);
}

// From scene light to that of the display, where 1 is 100 cd/m².
fn aces2(light: vec3f) -> vec3f {
    let cones = params.to_cones * light;
    let raised = cones * pow(max(abs(cones), vec3f(1e-20)), vec3f(ACES2_CONE_POWER - 1.0));
    let response = params.to_opponent * (raised / (ACES2_CONE_OFFSET + abs(raised)));
    let m = max(length(response.yz), 1e-18);
    let direction = response.yz * (1.0 / m);
    // WGSL leaves the angle of no direction undefined.
    let of_hue = aces2_of_hue(direction + vec2f(1e-18, 0.0));

    let gain = aces2_tone_gain(max(response.x, 0.0));
    let achromatic = max(response.x * gain, 1e-12);
    let j = 100.0 * pow(achromatic, params.j_power);
    let usual = aces2_usual_m(direction.x, direction.y);
    let limit = achromatic * of_hue.x * pow(100.0 / params.peak_j, 1.0 / params.j_power);
    let per_usual = 1.0 / usual;
    let muted = usual * aces2_compress_chroma(m * gain * per_usual, limit * per_usual, j * (1.0 / params.peak_j));

    let shown = aces2_compress_gamut(j, max(muted, 0.0), of_hue);
    let opponent = vec3f(pow(max(0.01 * shown.x, 1e-20), 1.0 / params.j_power), shown.y * direction);
    let compressed = clamp(params.from_opponent * opponent, vec3f(-0.99), vec3f(0.99));
    let odds = compressed / (1.0 - abs(compressed));
    let powers = odds * pow(max(abs(odds), vec3f(1e-12)), vec3f(1.0 / ACES2_CONE_POWER - 1.0));
    return (params.from_cones * pow(ACES2_CONE_OFFSET, 1.0 / ACES2_CONE_POWER)) * powers;
}
