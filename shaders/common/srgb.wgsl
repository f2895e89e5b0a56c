// The curve of IEC 61966-2-1.

fn encode_srgb(light: vec3f) -> vec3f {
    let x = saturate(light);
    return select(1.055 * pow(x, vec3f(1.0 / 2.4)) - 0.055, 12.92 * x, x <= vec3f(0.0031308));
}

fn decode_srgb(signal: vec3f) -> vec3f {
    let v = min(signal, vec3f(1e9));
    return select(pow(v * (1.0 / 1.055) + 0.055 / 1.055, vec3f(2.4)), v * (1.0 / 12.92), v <= vec3f(0.04045));
}
