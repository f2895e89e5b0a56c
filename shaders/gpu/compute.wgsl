// The entry point around a step. The executor defines `Destination`, `STORES_HALF` and `shade`.

@group(0) @binding(0) var destination: Destination;

// `WORKGROUP` in pipeline.rs must agree.
@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= textureDimensions(destination)) {
        return;
    }
    var color = shade(vec2i(id.xy));
    if STORES_HALF {
        color = round_to_small_float(color, vec4u(10));
    }
    textureStore(destination, id.xy, color);
}
