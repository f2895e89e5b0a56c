//! Images: pixels, and what they mean. Nothing here reads or writes a file.

mod alpha;
mod content;
mod encode;
mod feed;
mod format;
mod header;
mod meaning;
mod metadata;
mod orientation;
mod picture;
mod repair;

pub use alpha::{Coverage, InputAlpha};
pub use content::Content;
pub use encode::{Compression, Encode, zlib};
pub use feed::{BandDecoder, BandRows, Feed, Streamed, for_each_band};
pub use format::FileFormat;
pub use header::{Header, Provenance};
pub use meaning::{InputSpace, decide};
pub use metadata::Metadata;
pub use orientation::upright;
pub use picture::Image;
pub use repair::{Survey, survey_row};
