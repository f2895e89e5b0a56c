// Keeps only what a declared texture format holds.

const RGBA8_UNORM = 0;
const RGBA16_FLOAT = 1;
const RG11B10_UFLOAT = 2;
const RGBA32_FLOAT = 3;
const R8_UNORM = 4;
const DEPTH32_FLOAT = 5;

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let bytes = round(saturate(color) * 255.0) / 255.0;
    switch params.format {
        case RGBA8_UNORM: { return bytes; }
        case RGBA16_FLOAT: { return round_to_small_float(within(color, 65504.0), vec4u(10)); }
        case RG11B10_UFLOAT: {
            let largest = vec4f(65024.0, 65024.0, 64512.0, 1.0);
            return round_to_small_float(clamp(color, vec4f(0.0), largest), vec4u(6, 6, 5, 5));
        }
        case R8_UNORM: { return bytes.rrra; }
        case DEPTH32_FLOAT: { return color.rrra; }
        case RGBA32_FLOAT, default: { return color; }
    }
}
