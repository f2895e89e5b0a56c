// A guide from 0 to 1, as Open Image Denoise's network takes it.
fn effect(guide: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(saturate(select(guide.rgb, guide.rgb * 0.5 + 0.5, params.is_signed)), 1.0);
}
