// One à-trous pass. `fetch` gives the light, with its variance in alpha.
fn effect(noise: vec4f, pixel: vec2i) -> vec4f {
    let own = fetch(pixel);
    let own_tolerance = own.a + params.tolerance.y * noise.r + 1e-9;
    var change = vec3f(0.0);
    var total = 1.0;
    var variance = own.a;
    for (var direction = 0; direction < select(2, 4, params.diagonal > 0.0); direction++) {
        let texels = array(pixel + DIRECTIONS[direction] * params.stride, pixel - DIRECTIONS[direction] * params.stride);
        var lights: array<vec3f, 2>;
        var normals: array<vec3f, 2>;
        var tints: vec2f;
        var tolerances: vec2f;
        for (var side = 0; side < 2; side++) {
            lights[side] = fetch(texels[side]).rgb - own.rgb;
            tolerances[side] = own_tolerance + params.tolerance.x * fetch(texels[side]).a;
            if params.single.y + params.pair.y > 0.0 {
                normals[side] = fetch_normal(texels[side]).rgb - fetch_normal(pixel).rgb;
            }
            if params.single.z > 0.0 {
                tints[side] = squared(fetch_tint(texels[side]).rgb - fetch_tint(pixel).rgb);
            }
        }
        let most = params.most * select(params.diagonal, 1.0, direction < 2);
        let of_mean = vec3f(
            squared(lights[0] + lights[1]) / (tolerances.x + tolerances.y), squared(normals[0] + normals[1]), tints.x + tints.y,
        );
        let shared_weight = most.y * falloff(dot(of_mean, params.pair * vec3f(0.5, 0.25, 0.5)));
        for (var side = 0; side < 2; side++) {
            var distance = params.single.x * squared(lights[side]) / tolerances[side];
            if params.single.y > 0.0 {
                distance += params.single.y * squared(normals[side]);
            }
            let weight = shared_weight + most.x * falloff(distance + params.single.z * tints[side]);
            change += weight * lights[side];
            total += weight;
            variance += weight * weight * fetch(texels[side]).a;
        }
    }
    let share = 1.0 / total;
    return vec4f(own.rgb + change * share, variance * share * share);
}
