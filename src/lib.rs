//! Post-processing for rendered images: tone mapping, bloom, anti-aliasing, grading and your own WGSL.
//!
//! A [`Chain`] is a checked list of passes. A [`Processor`] plans it for the frames that it is given, and runs the plan
//! on a [`Device`]: a GPU through wgpu, or a built-in engine that runs the same WGSL on the CPU.
//!
//! ```
//! use postfx::{Chain, Device, DeviceKind, FileFormat, Options, Processor};
//!
//! # let folder = tempfile::tempdir()?;
//! # let output = folder.path().join("out.png");
//! let chain = Chain::load("bloom_aces_fxaa", &["tonemap.ev=0.5".parse()?])?;
//! let processor = Processor::new(chain, Device::start(DeviceKind::Auto, None), Options::default());
//! let frame = processor.read("samples/scene.exr")?;
//! processor.run(&frame, FileFormat::Png)?.save(&output)?;
//! # assert_eq!(postfx::ImageFile::open(&output)?.read(&Default::default())?.size(), postfx::Size::new(960, 540));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Processor::run_all`] makes several outputs in one run, [`Frame::with_input`] gives a chain's `[inputs]` from
//! memory, and [`Processor::set`] changes parameters. Threads may share a processor.
//!
//! [`batch`] runs whole shots, [`diff`] compares pictures, and [`qc`] checks shots. The work inside a frame is shared out on rayon's global pool.

#![deny(unsafe_code)]
#![warn(missing_docs)]

pub mod bake;
pub mod batch;
pub mod diff;
pub mod manual;
pub mod presets;
pub mod qc;
pub mod report;
pub mod sheet;

mod chain;
mod color;
mod cpu;
mod diagnostic;
mod effects;
mod error;
mod files;
mod formats;
mod gpu;
mod graph;
mod image;
mod lettering;
mod memory;
mod named;
mod params;
mod pattern;
mod pixels;
mod plan;
mod processor;
mod shader;
mod source;
mod text;
mod text_file;
mod threads;
mod turns;

pub use chain::{Chain, InvalidChain, Override};
pub use color::ColorSpace;
pub use diagnostic::Diagnostic;
pub use error::{Error, ErrorKind, Result};
pub use formats::{ImageFile, ImageInfo, ReadOptions};
pub use gpu::{AdapterInfo, adapters};
pub use graph::Format;
pub use image::{FileFormat, Image, InputAlpha, InputSpace};
pub use memory::MemoryBudget;
pub use pixels::Size;
pub use processor::{Device, DeviceKind, DeviceReport, Options, Output, Processor, Rendered};
pub use source::Frame;

// Shared with the `postfx` command, and no part of the library's promise.
#[doc(hidden)]
pub use {
    error::contain,
    files::{is_pipe, is_stderr, is_stdout, is_stream, stop_writing, write_whole},
    text::printable,
};
