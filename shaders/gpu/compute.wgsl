// The entry point around a step. The executor defines `SIZE`, `WORKGROUP`, `prepare`, `shade` and `store`.

@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) place: vec3u) {
    let corner = vec2i(group.xy) * WORKGROUP;
    prepare(corner, i32(place.y) * WORKGROUP.x + i32(place.x));
    let pixel = corner + vec2i(place.xy);
    if all(pixel < SIZE) {
        store(pixel, shade(pixel));
    }
}
