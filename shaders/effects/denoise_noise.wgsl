// Estimates the variance of each pixel's light.

// Where the typical roughness is well below this, the render has converged and is left alone.
const CONVERGED = 0.009;
// Below this the guides have little noise of their own, and what roughness they explain is left alone too.
const CALM = 0.001;

// Averages the roughness over the nearest pixels, and its logarithm, which edges hardly sway, over many.
fn averaged(pixel: vec2i, step: vec2i) -> vec4f {
    let near = 0.25 * (fetch(pixel - step).ra + fetch(pixel + step).ra) + 0.5 * fetch(pixel).ra;
    var wide = 0.0;
    for (var index = -params.reach; index <= params.reach; index++) {
        let side = f32(params.reach + 1);
        wide += fetch(pixel + index * step).g * ((side - f32(abs(index))) / (side * side));
    }
    return vec4f(near.x, wide, fetch(pixel).b, near.y);
}

fn across(pixel: vec2i) -> vec4f {
    return averaged(pixel, vec2i(1, 0));
}

fn down(pixel: vec2i) -> vec4f {
    let found = averaged(pixel, vec2i(0, 1));
    let near = found.r + 1e-7;
    let typical = exp2(found.g);
    let explained = mix(1.0, found.a, 1.0 / (1.0 + pow(typical / CALM, 3.0)));
    return vec4f(sqrt(near * sqrt(near * typical)) * typical / (typical + CONVERGED * explained) * found.b);
}
