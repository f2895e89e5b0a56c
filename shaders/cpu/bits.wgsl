// The parts of floats, and the bits of integers.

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
