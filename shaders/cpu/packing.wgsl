// Several values in one word.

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
fn Pack2x16snorm(v: vec2f) -> u32 {
    return pack_halves(vec2i(floor(0.5 + 32767.0 * clamp(v, vec2f(-1.0), vec2f(1.0)))));
}

fn Unpack4xI8(x: i32) -> vec4i { return (vec4i(x) << vec4u(24, 16, 8, 0)) >> vec4u(24); }
fn Unpack4xU8(x: i32) -> vec4i { return Unpack4xI8(x) & vec4i(255); }
fn Unpack4x8unorm(x: i32) -> vec4f { return vec4f(Unpack4xU8(x)) / 255.0; }
fn Unpack4x8snorm(x: i32) -> vec4f { return max(vec4f(Unpack4xI8(x)) / 127.0, vec4f(-1.0)); }
fn Unpack2x16unorm(x: u32) -> vec2f { return vec2f(vec2u(x & 0xffff, x >> 16)) / 65535.0; }
fn Unpack2x16snorm(x: i32) -> vec2f { return max(vec2f(vec2i(x << 16, x) >> vec2u(16)) / 32767.0, vec2f(-1.0)); }
fn Dot4I8Packed(a: i32, b: i32) -> i32 { return dot(Unpack4xI8(a), Unpack4xI8(b)); }
fn Dot4U8Packed(a: i32, b: i32) -> i32 { return dot(Unpack4xU8(a), Unpack4xU8(b)); }
