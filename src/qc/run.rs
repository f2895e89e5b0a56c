//! Reads the frames of a shot, several at a time.

use std::path::PathBuf;

use super::facts::{self, Facts};
use super::report::{FrameReport, Problem, ProblemKind, Report};
use super::verdicts::Shot;
use crate::batch::{FrameSet, InputFile, Throttle, Worker, find, is_busy};
use crate::error::contain;
use crate::files::is_pipe;
use crate::formats::ReadOptions;
use crate::pattern::frames_in_names;
use crate::processor::{Device, Options, Processor};
use crate::source::Layers;
use crate::{Error, ErrorKind, Result};

/// The frames to check.
#[derive(Debug)]
pub struct Inspection {
    files: Vec<InputFile>,
}

impl Inspection {
    /// Takes files, globs and frame patterns. A hole in a sequence is a missing frame, and so is one of `frames` that
    /// does not exist.
    pub fn new(inputs: &[PathBuf], frames: Option<&FrameSet>) -> Result<Self> {
        if let Some(folder) = inputs.iter().find(|input| input.is_dir()) {
            let hint = format!("name the files in it, as in '{}'", folder.join("*.exr").display());
            return Err(Error::new("this is a folder").hint(hint).in_file(folder));
        }
        Ok(Self { files: find(inputs, frames, true)?.selected.into_iter().map(|(file, _)| file).collect() })
    }

    /// How many frames there are to check.
    pub fn frame_count(&self) -> usize {
        self.files.len()
    }

    /// Calls `on_frame` with each path once it has been read. Unless `read` names a layer, all are checked. It fails
    /// only for what is no fault of a frame, such as a GPU that does not start.
    pub fn run(&self, device: &Device, read: &ReadOptions, on_frame: impl Fn(&str) + Sync) -> Result<Report> {
        let processor =
            Processor::new(facts::chain(), device.clone(), Options { read: read.clone(), ..Options::default() });
        let work = |index: usize, worker: &Worker| {
            let path = &self.files[index].path;
            let facts = contain(|| {
                let layers = Layers::open(path, read, &processor.pool)?;
                worker.run(layers.need(), is_busy(index, self.files.len()), None, |_| {
                    Facts::of(&processor, &layers.decode(&processor.pool)?).map_err(|error| error.in_file(path))
                })
            });
            on_frame(&path.to_string_lossy());
            facts
        };
        let found = Throttle::new(&processor.pool).share_out(self.files.len(), || device.has_failed(), work);
        device.ready()?;
        let found: Vec<Result<Facts>> = found.into_iter().flatten().collect();
        let mut frames: Vec<_> =
            self.files.iter().zip(&found).map(|(file, found)| by_itself(file, found)).collect::<Result<_>>()?;
        let paths: Vec<PathBuf> = self.files.iter().map(|file| file.path.clone()).collect();
        let mut start = 0;
        for shot in frames_in_names(&paths).chunk_by(|one, next| one.0 == next.0) {
            let places = start..start + shot.len();
            start = places.end;
            Shot {
                facts: found[places.clone()].iter().map(|facts| facts.as_ref().ok()).collect(),
                frames: &mut frames[places],
            }
            .judge();
        }
        Ok(Report::new(frames))
    }
}

/// What can be said of a frame without the others.
fn by_itself(InputFile { path, frame }: &InputFile, found: &Result<Facts>) -> Result<FrameReport> {
    let problem = |kind, message: &str| Problem { kind, message: message.into() };
    let problems = match found {
        Ok(facts) => facts.bad_pixels.iter().map(|message| problem(ProblemKind::BadPixels, message)).collect(),
        Err(_) if !path.exists() && !is_pipe(path) => vec![problem(ProblemKind::Missing, "it is missing")],
        // Rendering the frame again would not help.
        Err(error) if matches!(error.kind(), ErrorKind::Device | ErrorKind::OutOfMemory) => return Err(error.clone()),
        Err(error) => {
            let message = error.to_string();
            vec![problem(ProblemKind::Damaged, message.trim_start_matches(&format!("{}: ", path.display())))]
        }
    };
    let brightness = found.as_ref().ok().map(Facts::brightness);
    Ok(FrameReport { frame: *frame, input: path.display().to_string(), brightness, problems })
}
