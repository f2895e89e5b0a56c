//! What a batch is asked to do.

use std::path::PathBuf;

use super::selection::{FrameSet, Shard};
use super::stream::Missing;
use crate::image::FileFormat;

/// What to run a chain over.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files, globs, frame patterns, or `-` for standard input. Together they are the shot.
    pub inputs: Vec<PathBuf>,
    /// Files, frame patterns, names holding `{stem}` or `{layer}`, or streams: `-`, a named pipe or a device.
    /// Each may start with `NAME=`, for one of the chain's `[outputs]`. One run feeds them all.
    pub outputs: Vec<PathBuf>,
    /// Overrides the extension of a lone output, and stands in for that of any other which has none.
    /// A stream with no extension is PNG.
    pub format: Option<FileFormat>,
    /// What stands in a stream for a frame that is missing or fails.
    pub missing: Missing,
    /// Only these frames of the shot.
    pub frames: Option<FrameSet>,
    /// Only this share of those.
    pub shard: Option<Shard>,
    /// The frames in a second, if not an EXR's own or else 24.
    pub fps: Option<f64>,
    /// Skips a frame whose output is whole and was made from the same things.
    pub resume: bool,
    /// Fails a frame that has warnings.
    pub strict: bool,
    /// Also writes each named texture into this folder, as an EXR.
    pub dump: Option<PathBuf>,
    /// Other files that the caller will write, which must not collide with any here.
    pub also_written: Vec<PathBuf>,
}
