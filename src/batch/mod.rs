//! Many frames in one run: which they are, where they go, and the work on each.

mod exposure;
mod frame;
mod inputs;
mod jobs;
mod outputs;
mod request;
mod run;
mod selection;
mod state;
mod stream;
mod throttle;

pub use inputs::files_of;
pub(crate) use inputs::{InputFile, find};
pub use jobs::Batch;
pub(crate) use outputs::output_for;
pub use request::Request;
pub use selection::{FrameSet, Shard};
pub use stream::Missing;
pub(crate) use throttle::{Throttle, Worker, is_busy};
