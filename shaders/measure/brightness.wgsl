// The fourth root of light, whose mean a firefly hardly sways, and which still scales with exposure. Columns take
// turns to tally red, green and blue, and black pixels go into bin 3. `params.steps` of a tally make 1.
fn effect(color: vec4f, pixel: vec2i) {
    let light = max(color.rgb, vec3f(0.0));
    let channel = pixel.x - 3 * i32((f32(pixel.x) + 0.5) * (1.0 / 3.0));
    let own = select(select(light.b, light.g, channel == 1), light.r, channel == 0);
    let brightest = max(light.r, max(light.g, light.b));
    tally(select(3, channel, brightest > 0.0), sqrt(sqrt(max(own, 1e-3 * brightest))) * params.steps, pixel);
}
