// The entry point around a step. The executor defines `Destination`, `STORES_HALF`, `WORKGROUP`, `prepare` and `shade`.
@group(0) @binding(0) var destination: Destination;

@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) place: vec3u) {
    let corner = vec2i(group.xy) * WORKGROUP;
    prepare(corner, i32(place.y) * WORKGROUP.x + i32(place.x));
    let pixel = corner + vec2i(place.xy);
    if any(vec2u(pixel) >= textureDimensions(destination)) {
        return;
    }
    var color = shade(pixel);
    if STORES_HALF {
        color = round_to_small_float(color, vec4u(10));
    }
    textureStore(destination, pixel, color);
}
