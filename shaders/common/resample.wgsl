// Brings a texture to another size: bilinear when enlarging, an area average when reducing.
// `params.ratio` is input pixels for each output pixel.
fn effect(pixel: vec2i) -> vec4f {
    let width = max(params.ratio, vec2f(1.0));
    let start = (vec2f(pixel) + 0.5) * params.ratio - 0.5 * width;
    let first = floor(start);
    let skipped = start - first;
    var sum = vec4f(0.0);
    for (var y = 0; y < params.taps.y; y++) {
        for (var x = 0; x < params.taps.x; x++) {
            let tap = vec2f(vec2i(x, y));
            let covered = max(min(tap + 1.0, skipped + width) - max(tap, skipped), vec2f(0.0)) / width;
            sum += fetch(vec2i(first) + vec2i(x, y)) * (covered.x * covered.y);
        }
    }
    return sum;
}
