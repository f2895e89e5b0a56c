// Writes a step's result. The executor defines `Destination` and `STORES_HALF`.
@group(0) @binding(0) var destination: Destination;

fn store(pixel: vec2i, color: vec4f) {
    textureStore(destination, pixel, select(color, round_to_small_float(color, vec4u(10)), STORES_HALF));
}
