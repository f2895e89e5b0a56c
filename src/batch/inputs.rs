//! Finds the files that the input arguments stand for.

use std::path::{Path, PathBuf};

use super::selection::FrameSet;
use crate::files::{self, is_pipe};
use crate::pattern::{Pattern, frames_in_names};
use crate::{Error, Result};

/// One input file.
#[derive(Clone, Debug, PartialEq)]
pub struct InputFile {
    pub path: PathBuf,
    pub frame: Option<i64>,
}

pub struct Found {
    pub shot: Vec<InputFile>,
    /// The frames asked for, each with its place in the shot if it has one.
    pub selected: Vec<(InputFile, Option<usize>)>,
}

/// For a stream, files that make one sequence count as its pattern, so that a hole does not shift the later frames.
pub fn find(arguments: &[PathBuf], frames: Option<&FrameSet>, is_for_stream: bool) -> Result<Found> {
    if arguments.iter().filter(|argument| is_pipe(argument)).count() > 1 {
        return Err(Error::new("standard input can be read only once").hint("give `-` once"));
    }
    let mut found = Found { shot: Vec::new(), selected: Vec::new() };
    let expanded = expand(arguments)?;
    for (pattern, sources) in if is_for_stream { as_sequences(expanded) } else { expanded } {
        let placed = |index: usize| (sources[index].clone(), Some(found.shot.len() + index));
        let selected: Vec<_> = match (frames, pattern) {
            (None, _) => (0..sources.len()).map(placed).collect(),
            (Some(frames), None) => (0..sources.len())
                .filter(|&index| sources[index].frame.is_some_and(|frame| frames.0.binary_search(&frame).is_ok()))
                .map(placed)
                .collect(),
            (Some(frames), Some(pattern)) => {
                let missing = |frame| (InputFile { path: pattern.path(frame), frame: Some(frame) }, None);
                frames
                    .0
                    .iter()
                    .map(|&frame| {
                        sources
                            .binary_search_by_key(&Some(frame), |source| source.frame)
                            .map_or_else(|_| missing(frame), placed)
                    })
                    .collect()
            }
        };
        found.selected.extend(selected);
        found.shot.extend(sources);
    }
    if found.selected.is_empty() {
        return Err(Error::new("no input has any of the frames asked for")
            .hint("check --frames against the numbers in the file names"));
    }
    Ok(found)
}

/// The frames that an argument stands for, in order, and its pattern if it is one.
type Expanded = (Option<Pattern>, Vec<InputFile>);

fn expand(arguments: &[PathBuf]) -> Result<Vec<Expanded>> {
    // A file that exists is just that file, whatever characters are in its name.
    let patterns = arguments.iter().map(|argument| Pattern::parse(argument).filter(|_| !argument.exists()));
    let patterns: Vec<_> = patterns.collect();
    let named = arguments.iter().zip(&patterns).map(|(argument, pattern)| match pattern {
        Some(_) => Ok(Vec::new()),
        None => matching(argument).map_err(|error| error.in_file(argument)),
    });
    let named: Vec<Vec<PathBuf>> = named.collect::<Result<_>>()?;
    // The shell may have expanded a glob, so the names of all arguments tell together which number is the frame.
    let mut frames = frames_in_names(&named.concat()).into_iter();
    let sources = |((argument, pattern), paths): ((&PathBuf, Option<Pattern>), Vec<PathBuf>)| {
        let mut numbered: Vec<_> = paths.into_iter().zip(&mut frames).map(|(path, found)| (found, path)).collect();
        numbered.sort();
        let sources = match &pattern {
            Some(pattern) => {
                pattern.find().and_then(|found| sequence(pattern, found)).map_err(|error| error.in_file(argument))?
            }
            None => numbered.into_iter().map(|((_, frame), path)| InputFile { path, frame }).collect(),
        };
        Ok((pattern, sources))
    };
    arguments.iter().zip(patterns).zip(named).map(sources).collect()
}

/// The files that a glob or a frame pattern matches now. Anything else, or one that matches nothing, stands for itself.
pub fn files_of(argument: &Path) -> Vec<PathBuf> {
    find(&[argument.into()], None, false)
        .map_or_else(|_| vec![argument.into()], |found| found.shot.into_iter().map(|source| source.path).collect())
}

/// Takes each run of files that differ only in their numbers for a pattern, if they are rising frames of one.
fn as_sequences(arguments: Vec<Expanded>) -> Vec<Expanded> {
    let as_sequence = |files: &[InputFile]| {
        let found: Vec<_> = files.iter().map(|file| Some((file.frame?, file.path.clone()))).collect::<Option<_>>()?;
        let pattern = Pattern::shared_by(&found).filter(|_| found.len() > 1 && found.is_sorted_by(|a, b| a.0 < b.0))?;
        Some((Some(pattern.clone()), sequence(&pattern, found).ok()?))
    };
    let are_alike = |a: &InputFile, b: &InputFile| {
        let pair = [a, b].map(|file| Some((file.frame?, file.path.clone())));
        pair.into_iter().collect::<Option<Vec<_>>>().is_some_and(|pair| Pattern::shared_by(&pair).is_some())
    };
    let join = |run: &[Expanded]| match run {
        [(Some(_), _)] => run.to_vec(),
        _ => {
            let files: Vec<InputFile> = run.iter().flat_map(|(_, files)| files.clone()).collect();
            files.chunk_by(are_alike).map(|files| as_sequence(files).unwrap_or_else(|| (None, files.into()))).collect()
        }
    };
    arguments.chunk_by(|a, b| a.0.is_none() && b.0.is_none()).flat_map(join).collect()
}

/// The frames of a pattern. Holes in an otherwise steady sequence are frames too, which will be reported as missing.
fn sequence(pattern: &Pattern, mut found: Vec<(i64, PathBuf)>) -> Result<Vec<InputFile>> {
    found.dedup_by_key(|(frame, _)| *frame);
    let (Some(&(first, _)), Some(&(last, _))) = (found.first(), found.last()) else {
        return Err(Error::new("no frames match this pattern").hint("check the path, and give one # for each digit"));
    };
    let step = found.windows(2).map(|pair| pair[1].0.abs_diff(pair[0].0)).fold(0, greatest_common_divisor).max(1);
    // With more holes than frames, it is a choice of frames rather than a sequence.
    if last.abs_diff(first) / step < 2 * found.len() as u64 {
        let holes = (first..=last)
            .step_by(step as usize)
            .filter(|frame| found.binary_search_by_key(frame, |known| known.0).is_err());
        let holes: Vec<_> = holes.map(|frame| (frame, pattern.path(frame))).collect();
        found.extend(holes);
        found.sort();
    }
    Ok(found.into_iter().map(|(frame, path)| InputFile { path, frame: Some(frame) }).collect())
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The file itself, or what it matches as a glob.
fn matching(argument: &Path) -> Result<Vec<PathBuf>> {
    if !argument.to_string_lossy().contains(['*', '?', '[']) || argument.exists() {
        return Ok(vec![argument.into()]);
    }
    let paths = Some(files::matches(argument)).filter(|paths| !paths.is_empty());
    paths.ok_or_else(|| Error::new("no files match").hint("check the path"))
}
