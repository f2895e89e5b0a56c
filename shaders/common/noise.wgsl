// Three numbers strictly between 0 and 1, the same on every device: pcg3d, from Jarzynski and Olano 2020.
fn noise(pixel: vec2i, seed: i32) -> vec3f {
    var v = bitcast<vec3u>(vec3i(pixel, seed)) * 1664525u + 1013904223u;
    v.x += v.y * v.z;
    v.y += v.z * v.x;
    v.z += v.x * v.y;
    v ^= v >> vec3u(16);
    v.x += v.y * v.z;
    v.y += v.z * v.x;
    v.z += v.x * v.y;
    return (vec3f(vec3i(v >> vec3u(22))) + 0.5) / 1024.0;
}
