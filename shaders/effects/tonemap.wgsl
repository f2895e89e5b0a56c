// Curves from scene light to display light, both linear Rec.709.
// Matrices are written by rows, so vectors go on the left.

// Narkowicz 2016.
fn aces(x: vec3f) -> vec3f {
    return x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14);
}

// Hable 2010, over one denominator so that black is exactly 0.
fn filmic(x: vec3f) -> vec3f {
    return x * (0.14 * x + 0.05 / 3.0) / (x * (0.15 * x + 0.5) + 0.06);
}

// Hill's fit of the ACES 1 reference rendering and sRGB output transforms.
fn aces_hill(x: vec3f) -> vec3f {
    let v = x * mat3x3f(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
    let curved = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081);
    return curved * mat3x3f(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
}

fn positive_power(base: vec3f, exponent: f32) -> vec3f {
    return pow(max(base, vec3f(1e-10)), vec3f(exponent));
}

// Sobotka's AgX as three.js approximates it, with Filament's looks.
fn agx(rec709: vec3f) -> vec3f {
    let rec2020 = rec709 * mat3x3f(0.6274, 0.3293, 0.0433, 0.0691, 0.9195, 0.0113, 0.0164, 0.0880, 0.8956);
    let inset = rec2020
        * mat3x3f(0.856627, 0.095121, 0.048252, 0.137319, 0.761242, 0.101439, 0.111898, 0.076799, 0.811302);
    // From 10 stops below middle grey to 6.5 above.
    let x = saturate((log2(max(inset, vec3f(1e-10))) + 12.47393) * (1.0 / 16.5));
    let sigmoid = -0.00232 + x * (0.1191 + x * (0.4298 + x * (-6.868 + x * (31.96 + x * (-40.14 + x * 15.5)))));
    var v = max(sigmoid, vec3f(0.0));
    if params.look_power != 1.0 {
        let grey = dot(v, vec3f(0.2126, 0.7152, 0.0722));
        v = grey + params.look_saturation * (positive_power(v * params.look_slope, params.look_power) - grey);
    }
    let outset = v
        * mat3x3f(1.127101, -0.110607, -0.016494, -0.141330, 1.157824, -0.016494, -0.141330, -0.110607, 1.251936);
    return positive_power(outset, 2.2)
        * mat3x3f(1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187);
}

// Khronos PBR Neutral.
fn neutral(x: vec3f) -> vec3f {
    let least = min(x.r, min(x.g, x.b));
    let color = x - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = max(color.r, max(color.g, color.b));
    let new_peak = 1.0 - 0.0576 / (peak - 0.52);
    let kept = 1.0 / (1.0 + 0.15 * (peak - new_peak));
    return select(color, color * (kept * new_peak / peak) + (1.0 - kept) * new_peak, peak > 0.76);
}

fn curve(x: vec3f) -> vec3f {
    switch params.curve {
        case REINHARD: { return x / (1.0 + x); }
        case REINHARD_EXTENDED: { return x * (1.0 + x * (1.0 / (params.white * params.white))) / (1.0 + x); }
        case FILMIC: { return filmic(x); }
        case HABLE: { return filmic(2.0 * x) * (1.0 / filmic(vec3f(params.white))); }
        case ACES_HILL: { return aces_hill(x); }
        case AGX: { return agx(x); }
        case NEUTRAL: { return neutral(x); }
        case ACES, default: { return aces(x); }
    }
}

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    // Negative light would come out bright, and the squares of huge values would overflow.
    return vec4f(saturate(curve(clamp(color.rgb, vec3f(0.0), vec3f(1e12)))), color.a);
}
