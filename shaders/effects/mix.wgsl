fn effect(first: vec4f, second: vec4f, pixel: vec2i) -> vec4f {
    // Not `mix`, which a GPU may compute from the difference, losing a dim colour beside a bright one.
    return first * (1.0 - params.amount) + second * params.amount;
}
