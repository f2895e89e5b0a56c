//! Paths, and safe ways to read and write them. Nothing here knows about images.

mod close;
mod glob;
mod harm;
mod identity;
mod snapshot;
mod stream;
mod whole_file;

pub use glob::matches;
pub use harm::refuse_harm;
pub use identity::canonical;
pub use snapshot::Snapshot;
pub use stream::{Stream, is_discarded, is_pipe, is_stderr, is_stdout, is_stream};
pub use whole_file::{Replacement, check_writable, remove_abandoned, stop_writing, write_whole, write_with};
