// `fetch` gives the coverage of the letters in red, and that of their backing in green.
fn effect(picture: vec4f, ink: vec4f, pixel: vec2i) -> vec4f {
    let inside = pixel - params.corner;
    if any(inside < vec2i(0)) || any(inside >= fetch_size) {
        return picture;
    }
    let drawn = fetch(inside);
    if drawn.r + drawn.g == 0.0 {
        return picture;
    }
    // Light past white would shine through the backing.
    let behind = mix(picture, min(picture, vec4f(1.0)), min(params.backing * 2.0, 1.0));
    let backed = mix(behind, vec4f(vec3f(params.backing_light), 1.0), drawn.g * params.backing);
    // Fonts are drawn to be blended in encoded values. This gives their edges about that weight in linear light.
    let share = select(drawn.r * drawn.r, drawn.r * (2.0 - drawn.r), params.backing_light > 0.0);
    return mix(backed, ink, share);
}
