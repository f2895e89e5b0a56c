// What FLIP's viewer sees of a picture, in opponent colours.

// Narkowicz's fit of ACES, without its own exposure.
fn tone_mapped(light: vec3f) -> vec3f {
    let x = 0.6 * clamp(light, vec3f(-1e15), vec3f(1e15));
    return x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14);
}

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    var shown = color.rgb;
    switch params.subject {
        case SCENE: { shown = tone_mapped(within(color, 1e25).rgb * fetch_gain(pixel).r); }
        case ALPHA: { shown = color.aaa; }
        case DISPLAY, default: {}
    }
    return vec4f(to_opponent(saturate(shown)), 1.0);
}
