fn effect(pixel: vec2i) -> vec4f {
    let position = vec2f(pixel) + 0.5;
    let shift = (position - params.centre) * params.strength;
    let color = fetch(pixel);
    return vec4f(bilinear(position - shift).r, color.g, bilinear(position + shift).b, color.a);
}
