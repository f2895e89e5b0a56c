// The gain that brings the picture's level, as `denoise_level.wgsl` found it, to middle grey.
fn exposure() -> f32 {
    return exp2(level().x / -65536.0);
}
