//! All tests that go through the public API or the binary, in one executable so that it is linked once.
//!
//! Expected values come from published numbers, from OpenColorIO, or from the f64 formulas of `oracle`.

mod alpha;
mod batches;
mod burn_in;
mod camera;
mod chains;
mod colour_tags;
mod command_line;
mod compositing;
mod cryptomatte;
mod damage;
mod data;
mod denoise;
mod diff;
mod documents;
mod engine;
mod engine_shaders;
mod exports;
mod exr_files;
#[cfg(target_os = "linux")]
mod farm;
mod filters;
mod golden;
mod imports;
mod instruction_sets;
mod looks;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(unix)]
mod movies;
mod oracle;
mod other_files;
mod outputs;
mod plans;
mod properties;
mod qc;
mod reductions;
mod shaders;
mod sheets;
mod sources;
#[cfg(unix)]
mod streams;
mod studio_files;
mod support;
mod values;
mod wesl;
