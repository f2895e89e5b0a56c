// The small steps between the layers of `defocus`.

fn color(picture: vec4f, pixel: vec2i) -> vec4f {
    return picture;
}

fn alpha(picture: vec4f, pixel: vec2i) -> vec4f {
    return picture.aaaa;
}

fn with_alpha(color: vec4f, alpha: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(color.rgb, alpha.r);
}

fn over(front: vec4f, back: vec4f, pixel: vec2i) -> vec4f {
    return front + back * (1.0 - front.a);
}

// A pixel in front of the focus counts for so little that the background outweighs it as far as its blur reaches.
fn weigh(light: vec4f, radius: vec4f, pixel: vec2i) -> vec4f {
    let blur = max(-radius.r, 1.0);
    return vec4f(min(light.rgb, vec3f(1e30)), 1.0) / (blur * blur * blur * blur);
}

fn push(own: vec4f, wider: vec4f, pixel: vec2i) -> vec4f {
    return own + wider / 8.0;
}
