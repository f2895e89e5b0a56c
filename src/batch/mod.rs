//! Many frames in one run: which they are, where they go, and the work on each.

mod exposure;
mod frame;
mod inputs;
mod outputs;
mod run;
mod selection;
mod stream;
mod throttle;

use std::path::PathBuf;

pub use inputs::files_of;
pub(crate) use outputs::refuse_harm;
pub use selection::{FrameSet, Shard};

use crate::chain::Target;
use crate::image::{FileFormat, is_pipe};
use crate::{Error, Result};

/// What to run a chain over.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files, globs, frame patterns, or `-` for standard input. Together they are the shot.
    pub inputs: Vec<PathBuf>,
    /// A file, a frame pattern, a name holding `{stem}`, or `-` for standard output.
    pub output: PathBuf,
    /// Overrides the output's extension. Standard output is PNG by default.
    pub format: Option<FileFormat>,
    /// Only these frames of the shot.
    pub frames: Option<FrameSet>,
    /// Only this share of those.
    pub shard: Option<Shard>,
    /// Skips a frame whose output is whole and was made from the same things.
    pub resume: bool,
    /// Fails a frame that has warnings.
    pub strict: bool,
    /// Also writes each named texture into this folder, as an EXR.
    pub dump: Option<PathBuf>,
    /// Other files that the caller will write, which must not collide with any here.
    pub also_written: Vec<PathBuf>,
}

/// One input file.
#[derive(Clone, Debug, PartialEq)]
struct Source {
    path: PathBuf,
    frame: Option<i64>,
}

/// One frame to make.
#[derive(Clone, Debug)]
struct Job {
    source: Source,
    /// Its place in the shot, unless it was asked for and does not exist.
    in_shot: Option<usize>,
    output: PathBuf,
    /// A path for each texture of the chain, if they are dumped.
    dumps: Vec<PathBuf>,
}

/// A request whose files have been found, and whose outputs are known to harm nothing.
#[derive(Debug)]
pub struct Batch {
    request: Request,
    target: Target,
    /// Every frame of the inputs, whatever `frames` and `shard` say.
    shot: Vec<Source>,
    jobs: Vec<Job>,
}

impl Batch {
    /// Finds the inputs and names the outputs. It refuses to overwrite an input, or to write one file twice.
    pub fn new(request: Request, chain: &crate::Chain) -> Result<Self> {
        let format = outputs::format(&request)?;
        chain.encode.check(format).map_err(|error| error.in_file(&request.output))?;
        let inputs::Found { shot, selected } = inputs::find(&request.inputs, request.frames.as_ref())?;
        let is_read_once = |path: &PathBuf| is_pipe(path) || path.metadata().is_ok_and(|found| !found.is_file());
        if shot.len() > 1
            && chain.meter().is_some()
            && let Some(path) = shot.iter().map(|source| &source.path).find(|path| is_read_once(path))
        {
            return Err(Error::new("only files can be metered as part of a shot").hint(exposure::PIN).in_file(path));
        }
        let mut jobs = outputs::name(&request, chain, selected, shot.len() > 1)?;
        outputs::check(&request, chain, &shot, &jobs)?;
        if let Some(shard) = request.shard {
            jobs = shard.share(jobs);
        }
        // ffmpeg drops a PNG's alpha, which would show faint light at full strength.
        let is_one_file = matches!(&shot[..], [only] if request.inputs == [only.path.clone()]);
        let is_movie = is_pipe(&request.output) && format == FileFormat::Png && !is_one_file;
        let target = if is_movie { Target::Movie(format) } else { Target::File(format) };
        Ok(Self { request, target, shot, jobs })
    }

    /// How many frames it will make.
    pub fn frame_count(&self) -> usize {
        self.jobs.len()
    }
}
