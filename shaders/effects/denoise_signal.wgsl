// The signal that Open Image Denoise's network was trained on: a perceptually even curve, on which 65504 is 1.

const TOP = 3.13511778;

fn encode(light: vec4f, pixel: vec2i) -> vec4f {
    let y = clamp(light.rgb, vec3f(0.0), vec3f(1e30)) * exposure();
    let middle = 1.64593172 * pow(max(y, vec3f(1e-6)), vec3f(0.431384981)) - 0.00294139609;
    let high = 0.192653254 * log(min(y, vec3f(1e30)) + 0.00626026094) + 0.998620152;
    let signal = select(select(high, middle, y <= vec3f(3.22087631e-2)), 1412.83765 * y, y <= vec3f(1.57945760e-6));
    return vec4f(signal / TOP, 1.0);
}

fn decode(signal: vec4f, pixel: vec2i) -> vec4f {
    let x = clamp(finite(signal).rgb * TOP, vec3f(0.0), vec3f(15.0));
    let middle = pow((x + 0.00294139609) / 1.64593172, vec3f(1.0 / 0.431384981));
    let high = exp((x - 0.998620152) / 0.192653254) - 0.00626026094;
    let y = select(select(high, middle, x <= vec3f(3.70974749e-1)), x / 1412.83765, x <= vec3f(2.23151711e-3));
    return vec4f(min(y, vec3f(1e30) * exposure()) / exposure(), 1.0);
}
