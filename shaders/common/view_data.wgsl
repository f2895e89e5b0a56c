// Makes data fit from 0 to 1. `least()`, `greatest()` and `lengths()` each hold the least and the greatest that their
// reduction found.

// Pixel filters overshoot, and half floats round.
const UNIT_TOLERANCE = 0.02;

fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    let low = least().x;
    let high = greatest().y;
    let is_unit = params.is_normals || (params.may_be_unit && low < 0.0 && abs(lengths().y - 1.0) < UNIT_TOLERANCE);
    // Data with only one value is white against its background.
    var ramp = vec3f(color.rgb != vec3f(0.0));
    if high > low {
        ramp = (clamp(color.rgb, vec3f(low), vec3f(high)) - low) / (high - low);
    }
    let shown = select(ramp, color.rgb * 0.5 + 0.5, is_unit);
    return vec4f(saturate(shown) * vec3f(1.0, 1.0, f32(!params.is_pair)), 1.0);
}
