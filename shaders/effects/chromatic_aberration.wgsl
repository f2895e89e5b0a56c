fn effect(pixel: vec2i) -> vec4f {
    let position = vec2f(pixel) + 0.5;
    let shift = (position - params.centre) * params.strength;
    let red = bilinear(position - shift);
    let green = fetch(pixel);
    let blue = bilinear(position + shift);
    // The matte widens to cover the fringes.
    return vec4f(red.r, green.g, blue.b, max(green.a, max(red.a, blue.a)));
}
