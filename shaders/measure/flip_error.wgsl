// A pixel's FLIP, or the `worst` of earlier exposures if that is greater. `params.steps` of a tally make 1.
fn effect(
    worst: vec4f,
    color: vec4f,
    features: vec4f,
    other_color: vec4f,
    other_features: vec4f,
    pixel: vec2i,
) -> vec4f {
    let change = abs(features.rg - other_features.rg);
    let salience = sqrt(max(change.x, change.y) * 0.70710678);
    let error = max(worst.r, power(color_error(color.rgb, other_color.rgb), 1.0 - salience));
    tally(0, error * params.steps, pixel);
    return vec4f(error);
}
