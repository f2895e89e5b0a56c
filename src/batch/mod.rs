//! Many frames in one run: which they are, where they go, and the work on each.

mod exposure;
mod frame;
mod inputs;
mod outputs;
mod run;
mod selection;
mod stream;
mod throttle;

use std::path::{Path, PathBuf};

pub use inputs::files_of;
pub use selection::{FrameSet, Shard};
pub use stream::Missing;

use crate::chain::Target;
use crate::files::{is_discarded, is_pipe, is_stream, refuse_harm};
use crate::image::FileFormat;
use crate::{Error, Result};

/// What to run a chain over.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files, globs, frame patterns, or `-` for standard input. Together they are the shot.
    pub inputs: Vec<PathBuf>,
    /// A file, a frame pattern, a name holding `{stem}`, or a stream: `-`, a named pipe or a device.
    pub output: PathBuf,
    /// Overrides the output's extension. A stream with no extension is PNG.
    pub format: Option<FileFormat>,
    /// What stands in a stream for a frame that is missing or fails.
    pub missing: Missing,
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

impl Request {
    /// Whether all frames go down one stream, in order.
    pub fn is_stream(&self) -> bool {
        is_stream(&self.output) && !is_discarded(&self.output)
    }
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
        let inputs::Found { shot, selected } =
            inputs::find(&request.inputs, request.frames.as_ref(), request.is_stream())?;
        let is_read_once = |path: &PathBuf| is_pipe(path) || path.metadata().is_ok_and(|found| !found.is_file());
        if shot.len() > 1
            && chain.meter().is_some()
            && let Some(path) = shot.iter().map(|source| &source.path).find(|path| is_read_once(path))
        {
            return Err(Error::new("only files can be metered as part of a shot").hint(exposure::PIN).in_file(path));
        }
        let jobs = outputs::name(&request, chain, selected, shot.len() > 1)?;
        // ffmpeg drops a PNG's alpha, which would show faint light at full strength.
        let is_one_file = matches!(&shot[..], [only] if request.inputs == [only.path.clone()]);
        let is_movie = request.is_stream() && format == FileFormat::Png && !is_one_file;
        let target = if is_movie { Target::Movie(format) } else { Target::File(format) };
        let mut batch = Self { request, target, shot, jobs };
        refuse_harm(batch.read(chain), batch.written())?;
        if let Some(shard) = batch.request.shard {
            batch.jobs = shard.share(batch.jobs);
        }
        Ok(batch)
    }

    /// Every file that the shot and the chain are known to read.
    fn read(&self, chain: &crate::Chain) -> impl Iterator<Item = PathBuf> {
        let sources = self.shot.iter().chain(self.jobs.iter().map(|job| &job.source));
        let of_frames =
            sources.flat_map(|source| [source.path.clone()].into_iter().chain(chain.input_paths(source.frame)));
        of_frames.chain(chain.files())
    }

    /// Every file that will be written, each with the input that it is made from. A stream counts once.
    fn written(&self) -> impl Iterator<Item = (&Path, Option<&Path>)> {
        let stream = self.request.is_stream().then_some(&self.request.output);
        let made = self.jobs.iter().flat_map(move |job| {
            let paths = stream.is_none().then_some(&job.output).into_iter().chain(&job.dumps);
            paths.map(|path| (path.as_path(), Some(job.source.path.as_path())))
        });
        made.chain(stream.into_iter().chain(&self.request.also_written).map(|path| (path.as_path(), None)))
    }

    /// How many frames it will make.
    pub fn frame_count(&self) -> usize {
        self.jobs.len()
    }
}
