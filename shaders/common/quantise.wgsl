// Keeps only what a declared texture format holds.

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let bytes = round(saturate(color) * 255.0) / 255.0;
    let halves = round_to_small_float(within(color, 65504.0), vec4u(10));
    switch params.format {
        case RGBA8UNORM: { return bytes; }
        case RGBA8UNORM_SRGB: { return vec4f(decode_srgb(round(encode_srgb(color.rgb) * 255.0) / 255.0), bytes.a); }
        case RGB10A2UNORM: {
            let largest = vec4f(1023.0, 1023.0, 1023.0, 3.0);
            return round(saturate(color) * largest) / largest;
        }
        case RGBA16FLOAT: { return halves; }
        case RG16FLOAT: { return vec4f(halves.rg, 0.0, 1.0); }
        case RG32FLOAT: { return vec4f(color.rg, 0.0, 1.0); }
        case R16FLOAT: { return halves.rrra; }
        case RG11B10UFLOAT: {
            let largest = vec4f(65024.0, 65024.0, 64512.0, 1.0);
            return round_to_small_float(clamp(color, vec4f(0.0), largest), vec4u(6, 6, 5, 5));
        }
        case R8UNORM: { return bytes.rrra; }
        case R32FLOAT, DEPTH32FLOAT: { return color.rrra; }
        case RGBA32FLOAT, default: { return color; }
    }
}
