//! Chooses the instruction set for all SIMD code.

use fearless_simd::Level;

/// The widest that the processor has.
#[cfg(not(debug_assertions))]
#[inline(always)]
pub fn simd_level() -> Level {
    Level::new()
}

/// In a debug build, `POSTFX_SIMD` may name a narrower one, so that the tests can run at each.
#[cfg(debug_assertions)]
pub fn simd_level() -> Level {
    static LEVEL: std::sync::LazyLock<Level> = std::sync::LazyLock::new(|| {
        let Ok(name) = std::env::var("POSTFX_SIMD") else { return Level::new() };
        let level = match &*name {
            #[cfg(target_arch = "x86_64")]
            "avx2" => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            "sse4.2" => Level::new().as_sse4_2().map(Level::Sse4_2),
            "baseline" => Some(Level::baseline()),
            _ => None,
        };
        level.expect("POSTFX_SIMD names a level that the processor has")
    });
    *LEVEL
}
