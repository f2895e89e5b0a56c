//! All tests that go through the public API or the binary, in one executable so that it is linked once.
//!
//! Expected values come from published numbers, from OpenColorIO, or from the f64 formulas of `oracle`.

mod alpha;
mod batches;
mod chains;
mod colour_tags;
mod command_line;
mod damage;
mod documents;
mod engine;
mod exr_files;
#[cfg(target_os = "linux")]
mod farm;
mod filters;
mod golden;
mod looks;
#[cfg(target_os = "linux")]
mod memory;
mod oracle;
mod other_files;
mod plans;
mod properties;
mod shaders;
#[cfg(unix)]
mod streams;
mod studio_files;
mod support;
mod values;
