//! The pixel tests again, at each narrower instruction set than the processor's widest.

use std::process::Command;

use crate::support::{Ran, skip};

const PIXEL_TESTS: [&str; 7] =
    ["the_network_gives_what", "engine::", "filters::", "golden::", "looks::", "values::", "reductions::"];

fn run_at(level: &str, is_available: bool) {
    if !is_available || !cfg!(debug_assertions) {
        return skip(&format!("the pixel tests at {level}, which takes a debug build and a processor that has it"));
    }
    let mut tests = Command::new(std::env::current_exe().unwrap());
    let ran = Ran::from(tests.args(PIXEL_TESTS).env("POSTFX_SIMD", level).output().unwrap());
    assert!(ran.status == Some(0) && ran.out.contains("test golden::"), "{}{}", ran.out, ran.err);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn pixels_are_right_with_avx2() {
    run_at("avx2", is_x86_feature_detected!("avx2"));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn pixels_are_right_with_sse4() {
    run_at("sse4.2", is_x86_feature_detected!("sse4.2"));
}

#[test]
fn pixels_are_right_with_the_baseline() {
    run_at("baseline", true);
}
