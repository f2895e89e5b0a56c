// Few samples leave edges ragged in the guides too, so this last pass smooths along them by the colour alone.
fn effect(light: vec4f, noise: vec4f, pixel: vec2i) -> vec4f {
    let tone = fetch_tone(pixel).rgb;
    let wariness = 1.0 / (noise.r / (squared(light.rgb) + DARK) * squared(tone) + 1e-9);
    var sum = fetch(pixel).rgb;
    var total = 1.0;
    for (var direction = 0; direction < 4; direction++) {
        let step = DIRECTIONS[direction];
        // The pixel must lie on the line between two that are alike.
        let ends = array(fetch_tone(pixel + step).rgb, fetch_tone(pixel - step).rgb);
        let distance = squared(ends[0] - ends[1]) + squared(0.5 * (ends[0] + ends[1]) - tone);
        let weight = 0.15 * falloff(2.1 * distance * wariness);
        sum += 0.5 * weight * (fetch(pixel + step).rgb + fetch(pixel - step).rgb);
        total += weight;
    }
    return vec4f(sum / (total * exposure()), 1.0);
}
