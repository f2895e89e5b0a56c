//! Runs plans on wgpu, headlessly. Nothing else imports wgpu.

mod adapter;
mod arrays;
mod bindings;
mod bins;
mod device;
mod frame;
mod network;
mod pipeline;
mod program;
mod transfer;
mod wgsl;

pub use adapter::{AdapterInfo, adapters, may_have_hardware};
pub use bins::tally_source;
pub use device::Gpu;
pub use program::Program;
