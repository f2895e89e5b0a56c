// Gives each area of a filtered picture the light that the render has there.

// More than this would be a firefly's, and would show as a blotch.
const MOST_CHANGE = 0.05;

fn effect(pixel: vec2i) -> vec4f {
    var found = vec3f(1e-20);
    var wanted = vec3f(1e-20);
    for (var index = 0; index < 9; index++) {
        let offset = vec2i(index % 3, index / 3) - 1;
        let weight = 0.25 / f32(1 << u32(abs(offset.x) + abs(offset.y)));
        found += weight * fetch(pixel + offset).rgb;
        wanted += weight * fetch_wanted(pixel + offset).rgb;
    }
    return vec4f(clamp(wanted / found, vec3f(1.0 - MOST_CHANGE), vec3f(1.0 + MOST_CHANGE)), 1.0);
}
