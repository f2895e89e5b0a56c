// The files here hold the built-ins that the CPU engine has no operation for. It inlines them like any other WGSL.
// This one is put before each of the others.
//
// Each is named as in naga's `MathFunction`, with `Signed` in front where signed integers differ. A function of
// scalars is applied to each component. A function of vectors gets shorter ones padded with zeros.

const PI = 3.14159265358979;
const SIGN = 0x80000000u;

fn with_sign_of(magnitude: f32, sign: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(magnitude) ^ (bitcast<u32>(sign) & SIGN));
}
