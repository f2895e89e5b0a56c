// Spreads one layer: each pixel takes from every sample whose disc covers it. `fetch` gives a sample's light and its
// radius, and `fetch_shares` how much of it is the layer's own and how much lies in front.

// Rounding must not let a solid layer show what is behind it.
const SLACK = 1.02;

fn effect(pixel: vec2i) -> vec4f {
    if params.is_surveyed && fetch_survey(vec2i(pixel.x, i32(u32(pixel.y) / u32(params.survey_rows)))).r == 0.0 {
        return vec4f(0.0);
    }
    var light = vec3f(0.0);
    var shares = vec2f(0.0);
    for (var y = -params.reach.y; y <= params.reach.y; y++) {
        for (var x = -params.reach.x; x <= params.reach.x; x++) {
            let distance = DISTANCES[(y + params.reach.y) * (2 * params.reach.x + 1) + x + params.reach.x];
            if distance < params.widest + 0.5 {
                let sample = fetch(pixel + vec2i(x, y));
                let covered = saturate(sample.a + (0.5 - distance));
                light += sample.rgb * covered;
                shares += fetch_shares(pixel + vec2i(x, y)).rg * covered;
            }
        }
    }
    // The layer is taken to cover as much of what is hidden as it does of what shows.
    let gain = 1.0 / max(max((1.0 - shares.y) / SLACK, shares.x), 1e-3);
    return vec4f(light, shares.x) * gain;
}
