// Transfer curves, in both directions. `params.peak` is the light that the largest PQ or HLG signal stands for.

// SMPTE ST 2084.
const PQ_M1 = 2610.0 / 16384.0;
const PQ_M2 = 2523.0 / 32.0;
const PQ_C1 = 3424.0 / 4096.0;
const PQ_C2 = 2413.0 / 128.0;
const PQ_C3 = 2392.0 / 128.0;

// ITU-R BT.2100, on a display of 1000 cd/m².
const HLG_A = 0.17883277;
const HLG_B = 0.28466892;
const HLG_C = 0.55991073;
const HLG_GAMMA = 1.2;
const HLG_LUMINANCE = vec3f(0.2627, 0.6780, 0.0593);
// The system gamma is held below this share of the peak, where OpenColorIO holds it.
const HLG_DARKEST = 2.676e-5;

// WGSL leaves powers of zero and below undefined.
fn power(base: vec3f, exponent: f32) -> vec3f {
    return select(vec3f(0.0), pow(base, vec3f(exponent)), base > vec3f(0.0));
}

fn encode(light: vec3f) -> vec3f {
    switch params.curve {
        case SRGB: {
            return encode_srgb(light);
        }
        case PQ: {
            let y = power(saturate(light / params.peak), PQ_M1);
            return pow((PQ_C1 + PQ_C2 * y) / (1.0 + PQ_C3 * y), vec3f(PQ_M2));
        }
        case HLG: {
            let display = saturate(light / params.peak);
            let scene = saturate(display * pow(max(dot(display, HLG_LUMINANCE), HLG_DARKEST), 1.0 / HLG_GAMMA - 1.0));
            return select(HLG_A * log(12.0 * scene - HLG_B) + HLG_C, sqrt(3.0 * scene), scene <= vec3f(1.0 / 12.0));
        }
        default: {
            return power(saturate(light), 1.0 / params.exponent);
        }
    }
}

// A signal that a pass has pushed past 1 decodes to light past white, as far as the curve allows.
fn decode(signal: vec3f) -> vec3f {
    switch params.curve {
        case SRGB: {
            return decode_srgb(signal);
        }
        case PQ: {
            let e = power(saturate(signal), 1.0 / PQ_M2);
            return params.peak * power((e - PQ_C1) / (PQ_C2 - PQ_C3 * e), 1.0 / PQ_M1);
        }
        case HLG: {
            let e = saturate(signal);
            let scene = select((exp((e - HLG_C) / HLG_A) + HLG_B) / 12.0, e * e / 3.0, e <= vec3f(0.5));
            let luminance = max(dot(scene, HLG_LUMINANCE), pow(HLG_DARKEST, 1.0 / HLG_GAMMA));
            return params.peak * scene * pow(luminance, HLG_GAMMA - 1.0);
        }
        default: {
            return power(min(signal, vec3f(1e3)), params.exponent);
        }
    }
}

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    if params.encoding {
        return vec4f(encode(color.rgb), color.a);
    }
    return vec4f(decode(color.rgb), color.a);
}
