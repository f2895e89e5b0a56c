// Adds a value to a bin of a reduction. All of it is done in integers, so the order of the pixels does not matter, and
// every field starts at zero. The executor defines `POSTFX_COPIES`.

struct PostfxBin {
    count: atomic<u32>,
    sum_low: atomic<u32>,
    sum_high: atomic<u32>,
    // The least value and the first pixel are kept inverted, so that they too are maxima.
    least: atomic<u32>,
    greatest: atomic<u32>,
    first: atomic<u32>,
}

var<storage, read_write> postfx_bins: array<PostfxBin>;

fn postfx_add_to_bin(bin: i32, value: f32, pixel: vec2i, width: i32) {
    // Neighbouring workgroups use different copies of a bin, or they would all queue for one address.
    let index = bin * POSTFX_COPIES + ((pixel.x >> 4u) + (pixel.y >> 3u)) % POSTFX_COPIES;
    let whole = i32(clamp(round(value), -1073741824.0, 1073741824.0));
    atomicAdd(&postfx_bins[index].count, 1u);
    let before = atomicAdd(&postfx_bins[index].sum_low, bitcast<u32>(whole));
    let high = u32(before + bitcast<u32>(whole) < before) + bitcast<u32>(whole >> 31u);
    if high != 0u {
        atomicAdd(&postfx_bins[index].sum_high, high);
    }
    // This integer orders as the float does.
    let key = bitcast<u32>(value) ^ (bitcast<u32>(bitcast<i32>(value) >> 31u) | 0x80000000u);
    atomicMax(&postfx_bins[index].least, ~key);
    atomicMax(&postfx_bins[index].greatest, key);
    atomicMax(&postfx_bins[index].first, ~u32(pixel.y * width + pixel.x));
}
