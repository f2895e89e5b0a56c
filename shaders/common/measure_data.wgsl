// Finds the extremes of data. Background is left out: renderers write it as zero, or as a huge number.

const HUGE = 65504.0;

fn effect(color: vec4f, pixel: vec2i) {
    let own = select(color.rgb, color.rgg, params.is_pair);
    var value = length(color.rgb);
    switch params.measure {
        case LEAST: { value = min(min(own.r, own.g), own.b); }
        case GREATEST: { value = max(max(own.r, own.g), own.b); }
        case LENGTH, default: {}
    }
    let is_background = all(own == vec3f(0.0)) || any(abs(own) >= vec3f(HUGE));
    tally(select(0, -1, is_background), value, pixel);
}
