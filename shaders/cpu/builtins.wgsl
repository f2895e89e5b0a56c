// The built-ins that the CPU engine has no operation for. It inlines these like any other WGSL.
//
// Each is named as in naga's `MathFunction`, with `Signed` in front where signed integers differ. A function of
// scalars is applied to each component. A function of vectors gets shorter ones padded with zeros.

const PI = 3.14159265358979;
const SIGN = 0x80000000u;

fn with_sign_of(magnitude: f32, sign: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(magnitude) ^ (bitcast<u32>(sign) & SIGN));
}

fn Sign(x: f32) -> f32 { return select(with_sign_of(1.0, x), 0.0, x == 0.0); }
fn SignedSign(x: i32) -> i32 { return clamp(x, -1, 1); }
fn Fract(x: f32) -> f32 { return x - floor(x); }
fn Step(edge: f32, x: f32) -> f32 { return f32(edge <= x); }
fn InverseSqrt(x: f32) -> f32 { return 1.0 / sqrt(x); }
fn Radians(x: f32) -> f32 { return x * (PI / 180.0); }
fn Degrees(x: f32) -> f32 { return x * (180.0 / PI); }

fn SmoothStep(low: f32, high: f32, x: f32) -> f32 {
    let t = saturate((x - low) / (high - low));
    return t * t * (3.0 - 2.0 * t);
}

// The sine of x less so many half turns, which must leave it within a quarter turn.
fn sine_past(x: f32, half_turns: f32) -> f32 {
    // Pi in three pieces, the first two short enough to multiply exactly (Cody and Waite).
    let r = x - half_turns * 3.140625 - half_turns * 9.67502593994140625e-4 - half_turns * 1.509957990978376e-7;
    let s = r * r;
    return r + r * s * (-0.166666597 + s * (0.00833306648 + s * (-0.000198095993 + s * 2.60577212e-6)));
}

fn flipped_if_odd(x: f32, whole: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ (bitcast<u32>(i32(whole)) << 31));
}

fn Sin(x: f32) -> f32 {
    let half_turns = round(x * (1.0 / PI));
    return flipped_if_odd(sine_past(x, half_turns), half_turns);
}

fn Cos(x: f32) -> f32 {
    let half_turns = round(x * (1.0 / PI) + 0.5);
    return flipped_if_odd(sine_past(x, half_turns - 0.5), half_turns);
}

fn Tan(x: f32) -> f32 { return Sin(x) / Cos(x); }

fn Atan2(y: f32, x: f32) -> f32 {
    let t = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-37);
    let s = t * t;
    let high = 0.099684149 + s * (-0.0602021739 + s * (0.0247332919 + s * -0.00482229283));
    let octant = t + t * s * (-0.333323926 + s * (0.199742123 + s * (-0.140413105 + s * high)));
    let quadrant = select(octant, PI / 2.0 - octant, abs(y) > abs(x));
    return with_sign_of(select(quadrant, PI - quadrant, x < 0.0), y);
}

fn Atan(x: f32) -> f32 { return Atan2(x, 1.0); }
fn Asin(x: f32) -> f32 { return Atan2(x, sqrt((1.0 - x) * (1.0 + x))); }
fn Acos(x: f32) -> f32 { return Atan2(sqrt((1.0 - x) * (1.0 + x)), x); }
fn Sinh(x: f32) -> f32 { return 0.5 * (exp(x) - exp(-x)); }
fn Cosh(x: f32) -> f32 { return 0.5 * (exp(x) + exp(-x)); }
fn Tanh(x: f32) -> f32 { return with_sign_of(1.0 - 2.0 / (exp(2.0 * abs(x)) + 1.0), x); }
fn Asinh(x: f32) -> f32 { return with_sign_of(log(abs(x) + sqrt(x * x + 1.0)), x); }
fn Acosh(x: f32) -> f32 { return log(x + sqrt(x * x - 1.0)); }
fn Atanh(x: f32) -> f32 { return 0.5 * log((1.0 + x) / (1.0 - x)); }

struct Split { fraction: f32, whole: f32 }
struct Normalised { fraction: f32, exponent: i32 }

fn Modf(x: f32) -> Split { return Split(x - trunc(x), trunc(x)); }

fn Frexp(x: f32) -> Normalised {
    let bits = bitcast<u32>(x);
    let fraction = bitcast<f32>((bits & 0x807fffffu) | 0x3f000000u);
    return Normalised(select(fraction, x, x == 0.0), select(i32((bits >> 23) & 255) - 126, 0, x == 0.0));
}

// In two halves, since 2^exponent alone may lie outside the floats.
fn Ldexp(x: f32, exponent: i32) -> f32 { return x * exp2(f32(exponent >> 1)) * exp2(f32(exponent - (exponent >> 1))); }

fn Length(v: vec4f) -> f32 { return sqrt(dot(v, v)); }
fn Distance(a: vec4f, b: vec4f) -> f32 { return Length(a - b); }
fn Normalize(v: vec4f) -> vec4f { return v / Length(v); }
fn Cross(a: vec3f, b: vec3f) -> vec3f { return a.yzx * b.zxy - a.zxy * b.yzx; }
fn FaceForward(v: vec4f, incident: vec4f, normal: vec4f) -> vec4f { return select(-v, v, dot(incident, normal) < 0.0); }
fn Reflect(incident: vec4f, normal: vec4f) -> vec4f { return incident - 2.0 * dot(normal, incident) * normal; }

fn Refract(incident: vec4f, normal: vec4f, ratio: f32) -> vec4f {
    let cosine = dot(normal, incident);
    let k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    return select(ratio * incident - (ratio * cosine + sqrt(k)) * normal, vec4f(0.0), k < 0.0);
}

fn CountTrailingZeros(x: u32) -> u32 { return countOneBits(~x & (x - 1)); }
fn CountLeadingZeros(x: u32) -> u32 { return CountTrailingZeros(reverseBits(x)); }
fn FirstTrailingBit(x: u32) -> u32 { return select(CountTrailingZeros(x), 0xffffffffu, x == 0); }
fn FirstLeadingBit(x: u32) -> u32 { return 31 - CountLeadingZeros(x); }
fn SignedFirstLeadingBit(x: i32) -> u32 { return FirstLeadingBit(bitcast<u32>(x ^ (x >> 31))); }

// How many of `count` bits from `offset` lie inside the word.
fn field_width(offset: u32, count: u32) -> u32 { return min(count, 32 - min(offset, 32)); }

fn ExtractBits(x: u32, offset: u32, count: u32) -> u32 {
    let width = field_width(offset, count);
    return select((x << (32 - offset - width)) >> (32 - width), 0, width == 0);
}

fn SignedExtractBits(x: i32, offset: u32, count: u32) -> i32 {
    let width = field_width(offset, count);
    return select((x << (32 - offset - width)) >> (32 - width), 0, width == 0);
}

fn InsertBits(x: u32, bits: u32, offset: u32, count: u32) -> u32 {
    let field = ExtractBits(0xffffffffu, offset, count) << offset;
    return (x & ~field) | ((bits << offset) & field);
}

fn to_half(x: f32) -> u32 {
    let magnitude = bitcast<u32>(min(abs(x), 65536.0));
    let normal = (magnitude - (112u << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    return select(normal, u32(round(abs(x) * 0x1p24)), abs(x) < 0x1p-14) | ((bitcast<u32>(x) & SIGN) >> 16);
}

fn from_half(bits: u32) -> f32 {
    let magnitude = bits & 0x7fff;
    let value = select(bitcast<f32>((magnitude << 13) + (112u << 23)), f32(magnitude) * 0x1p-24, magnitude < 0x400);
    return with_sign_of(value, bitcast<f32>(bits << 16));
}

fn QuantizeToF16(x: f32) -> f32 { return from_half(to_half(x)); }
fn Pack2x16float(v: vec2f) -> u32 { return to_half(v.x) | (to_half(v.y) << 16); }
fn Unpack2x16float(x: u32) -> vec2f { return vec2f(from_half(x), from_half(x >> 16)); }

fn pack_halves(v: vec2i) -> u32 { return bitcast<u32>((v.x & 0xffff) | (v.y << 16)); }
fn Pack4xI8(v: vec4i) -> u32 { return bitcast<u32>(dot(v & vec4i(255), vec4i(1, 0x100, 0x10000, 0x1000000))); }
fn Pack4xU8(v: vec4i) -> u32 { return Pack4xI8(v); }
fn Pack4xI8Clamp(v: vec4i) -> u32 { return Pack4xI8(clamp(v, vec4i(-128), vec4i(127))); }
fn Pack4xU8Clamp(v: vec4u) -> u32 { return Pack4xI8(vec4i(min(v, vec4u(255)))); }
fn Pack4x8unorm(v: vec4f) -> u32 { return Pack4xI8(vec4i(floor(0.5 + 255.0 * saturate(v)))); }
fn Pack4x8snorm(v: vec4f) -> u32 { return Pack4xI8(vec4i(floor(0.5 + 127.0 * clamp(v, vec4f(-1.0), vec4f(1.0))))); }
fn Pack2x16unorm(v: vec2f) -> u32 { return pack_halves(vec2i(floor(0.5 + 65535.0 * saturate(v)))); }
fn Pack2x16snorm(v: vec2f) -> u32 { return pack_halves(vec2i(floor(0.5 + 32767.0 * clamp(v, vec2f(-1.0), vec2f(1.0))))); }

fn Unpack4xI8(x: i32) -> vec4i { return (vec4i(x) << vec4u(24, 16, 8, 0)) >> vec4u(24); }
fn Unpack4xU8(x: i32) -> vec4i { return Unpack4xI8(x) & vec4i(255); }
fn Unpack4x8unorm(x: i32) -> vec4f { return vec4f(Unpack4xU8(x)) / 255.0; }
fn Unpack4x8snorm(x: i32) -> vec4f { return max(vec4f(Unpack4xI8(x)) / 127.0, vec4f(-1.0)); }
fn Unpack2x16unorm(x: u32) -> vec2f { return vec2f(vec2u(x & 0xffff, x >> 16)) / 65535.0; }
fn Unpack2x16snorm(x: i32) -> vec2f { return max(vec2f(vec2i(x << 16, x) >> vec2u(16)) / 32767.0, vec2f(-1.0)); }
fn Dot4I8Packed(a: i32, b: i32) -> i32 { return dot(Unpack4xI8(a), Unpack4xI8(b)); }
fn Dot4U8Packed(a: i32, b: i32) -> i32 { return dot(Unpack4xU8(a), Unpack4xU8(b)); }
