// Into and out of premultiplied colour. Only `straighten` and `lay_over` change alpha.

// Below this much light, a curve fades out over nothing. It is a third of an 8-bit sRGB code.
const FAINTEST = 1e-4;
// An encoded surface ends here. Past it lies only faint light that a filter has mixed with a trace of alpha, which
// decoding would turn into a firefly.
const LARGEST_SIGNAL = 4.0;

fn largest(color: vec4f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

// From a file's straight alpha, under which colour where alpha is 0 is hidden.
fn premultiply(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(color.rgb * color.a, color.a);
}

fn before_curve(color: vec4f, pixel: vec2i) -> vec4f {
    let covered = coverage(color.a);
    let surface = within(color, 1e25).rgb / covered;
    return vec4f(select(surface, min(surface, vec3f(LARGEST_SIGNAL)), params.encoded && covered < 1.0), color.a);
}

// For a curve that takes black to black.
fn after_transfer(curved: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(curved.rgb * coverage(curved.a), curved.a);
}

// A curve that lifts black must not fill an empty background, so it acts only as far as something is there.
fn after_curve(curved: vec4f, original: vec4f, pixel: vec2i) -> vec4f {
    let covered = coverage(original.a);
    let present = saturate((max(original.a, 0.0) + min(largest(abs(original)), 1.0) / FAINTEST) / covered);
    return vec4f(curved.rgb * (covered * present) + original.rgb * (1.0 - present), original.a);
}

// From a premultiplied signal to a file's straight alpha. That cannot hold light over nothing, so there alpha rises
// until colour times alpha is the signal, which is what a browser shows over black. `params.step` is one code of alpha.
fn straighten(color: vec4f, pixel: vec2i) -> vec4f {
    let has_surface = !params.glows && color.a > 1e-12;
    let alpha = saturate(select(max(largest(color), color.a), color.a, has_surface));
    let shows = has_surface || alpha >= 0.5 * params.step;
    return vec4f(select(vec3f(0.0), within(color, 1e25).rgb / alpha, shows), alpha);
}

// Lays a straight signal over `background`.
fn lay_over(color: vec4f, background: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(saturate(color.rgb) * color.a + background.rgb * (1.0 - color.a), 1.0);
}

// Lays premultiplied light over `background`.
fn add_over(color: vec4f, background: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(color.rgb + background.rgb * (1.0 - saturate(color.a)), 1.0);
}

fn clear(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(color.rgb, 0.0);
}
