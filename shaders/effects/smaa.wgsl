// Blends a pixel with its neighbours on the axis across which more of it is cut off.
fn effect(pixel: vec2i) -> vec4f {
    let own = fetch_areas(pixel);
    // Past the last row or column, `fetch_areas` gives this pixel's, but then the neighbour is this pixel too.
    let vertical = vec2f(own.r, fetch_areas(pixel + vec2i(0, 1)).g);
    let horizontal = vec2f(own.b, fetch_areas(pixel + vec2i(1, 0)).a);
    let is_horizontal = max(horizontal.x, horizontal.y) > max(vertical.x, vertical.y);
    let areas = select(vertical, horizontal, is_horizontal);
    // A pixel that is cut on both sides is a thin line, which would fade if it gave both areas in full.
    let shares = areas * areas / max(areas.x + areas.y, 1e-6);
    let before = select(fetch(pixel - vec2i(0, 1)), fetch(pixel - vec2i(1, 0)), is_horizontal);
    let after = select(fetch(pixel + vec2i(0, 1)), fetch(pixel + vec2i(1, 0)), is_horizontal);
    return fetch(pixel) * (1.0 - shares.x - shares.y) + before * shares.x + after * shares.y;
}
