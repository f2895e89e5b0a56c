//! File formats. Each has a folder, implements the traits of `codec.rs`, and has rows in the registry.

mod codec;
mod encoded;
mod exr;
mod file;
mod hdr;
mod icc;
mod info;
mod jpeg;
mod metadata;
mod movie;
mod options;
mod pfm;
mod png;
mod raw;
mod registry;
mod signatures;
mod source;
mod stamp;
mod strips;
mod tga;
mod tiff;
mod webp;
mod writer;

pub use codec::{LayerName, Outline, Writing};
pub use encoded::Encoded;
pub use file::ImageFile;
pub use info::ImageInfo;
pub use movie::Movie;
pub use options::ReadOptions;
pub use registry::is_image_name;
pub use stamp::Stamp;
