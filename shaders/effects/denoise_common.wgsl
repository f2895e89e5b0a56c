// The four lines through a pixel and two of its neighbours.
const DIRECTIONS = array(vec2i(1, 0), vec2i(0, 1), vec2i(1, 1), vec2i(-1, 1));
// Noise is judged against the squared light plus this, so that the deepest shadows do not count as noisy.
const DARK = 0.2;

fn squared(difference: vec3f) -> f32 {
    return dot(difference, difference);
}

fn falloff(distance: f32) -> f32 {
    let root = 1.0 / (1.0 + distance);
    return root * root;
}
