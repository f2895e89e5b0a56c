// From a network's textures to its first features, and from its last features to its own texture.

@group(0) @binding(0) var first: texture_2d<f32>;
@group(0) @binding(1) var second: texture_2d<f32>;
@group(0) @binding(2) var third: texture_2d<f32>;
@group(0) @binding(3) var destination: texture_storage_2d<rgba16float, write>;

// Each texture has three channels. Those of a texture that the network lacks meet weights of zero.
@compute @workgroup_size(32, 8)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy) + vec2i(0, rows.x);
    if pixel.x < RESULT.size.x && pixel.y < rows.y {
        let a = textureLoad(first, pixel, 0);
        let b = textureLoad(second, pixel, 0);
        let c = textureLoad(third, pixel, 0);
        let slices = array(vec4f(a.rgb, b.r), vec4f(b.gb, c.rg), vec4f(c.b, 0.0, 0.0, 0.0));
        let is_inside = all(pixel < vec2i(textureDimensions(first)));
        for (var slice = 0; slice < RESULT.slices; slice++) {
            result[place(RESULT, pixel, slice)] = select(vec2u(0), packed(slices[slice]), is_inside);
        }
    }
}

@compute @workgroup_size(32, 8)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy) + vec2i(0, rows.x);
    if pixel.x < RESULT.size.x && pixel.y < rows.y {
        textureStore(destination, pixel, unpacked(result[place(RESULT, pixel, 0)]));
    }
}
