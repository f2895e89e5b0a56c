// After the idea of Lottes's contrast-adaptive sharpening (2019): the negative lobe of a cross filter shrinks with the
// room that the neighbourhood has left before black and white.
fn effect(pixel: vec2i) -> vec4f {
    let n = fetch(pixel + vec2i(0, -1)).rgb;
    let w = fetch(pixel + vec2i(-1, 0)).rgb;
    let color = fetch(pixel);
    let e = fetch(pixel + vec2i(1, 0)).rgb;
    let s = fetch(pixel + vec2i(0, 1)).rgb;
    let least = min(min(min(n, s), min(w, e)), color.rgb);
    let most = max(max(max(n, s), max(w, e)), color.rgb);
    let white = coverage(color.a);
    let room = saturate(min(least, white - most) / max(most, vec3f(1e-6)));
    let lobe = -0.2 * params.strength * sqrt(room);
    let sharpened = (color.rgb + lobe * (n + s + w + e)) / (1.0 + 4.0 * lobe);
    return vec4f(clamp(sharpened, min(color.rgb, vec3f(0.0)), max(color.rgb, vec3f(white))), color.a);
}
