// Rounds to the nearest float with a 5-bit exponent and the given mantissa: 10 bits for a half.
// GPUs are free to round towards zero when they store, which would darken a pyramid level by level.
fn round_to_small_float(value: vec4f, mantissa_bits: vec4u) -> vec4f {
    let exponent = max((bitcast<vec4u>(value) >> vec4u(23)) & vec4u(255), vec4u(127 - 14));
    let step = exponent - mantissa_bits;
    return round(value * bitcast<vec4f>((254 - step) << vec4u(23))) * bitcast<vec4f>(step << vec4u(23));
}
