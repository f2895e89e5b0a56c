//! Finds the files that the input arguments stand for.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{FrameSet, Source, is_pipe};
use crate::pattern::{Pattern, frames_in_names};
use crate::{Error, Result};

pub struct Found {
    pub shot: Vec<Source>,
    /// The frames asked for, each with its place in the shot if it has one.
    pub selected: Vec<(Source, Option<usize>)>,
}

pub fn find(arguments: &[PathBuf], frames: Option<&FrameSet>) -> Result<Found> {
    if arguments.iter().filter(|argument| is_pipe(argument)).count() > 1 {
        return Err(Error::new("standard input can be read only once").hint("give `-` once"));
    }
    let mut found = Found { shot: Vec::new(), selected: Vec::new() };
    for (pattern, sources) in expand(arguments)? {
        let placed = |index: usize| (sources[index].clone(), Some(found.shot.len() + index));
        let selected: Vec<_> = match (frames, pattern) {
            (None, _) => (0..sources.len()).map(placed).collect(),
            (Some(frames), None) => (0..sources.len())
                .filter(|&index| sources[index].frame.is_some_and(|frame| frames.0.binary_search(&frame).is_ok()))
                .map(placed)
                .collect(),
            (Some(frames), Some(pattern)) => {
                let missing = |frame| (Source { path: pattern.path(frame), frame: Some(frame) }, None);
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

/// The frames that each argument stands for, in order, and its pattern if it is one.
fn expand(arguments: &[PathBuf]) -> Result<Vec<(Option<Pattern>, Vec<Source>)>> {
    // A file that exists is just that file, whatever characters are in its name.
    let patterns = arguments.iter().map(|argument| Pattern::parse(argument).filter(|_| !argument.exists()));
    let patterns: Vec<_> = patterns.collect();
    let named = arguments.iter().zip(&patterns).map(|(argument, pattern)| match pattern {
        Some(_) => Ok(Vec::new()),
        None => files(argument).map_err(|error| error.in_file(argument)),
    });
    let named: Vec<Vec<PathBuf>> = named.collect::<Result<_>>()?;
    // The shell may have expanded a glob, so the names of all arguments tell together which number is the frame.
    let mut frames = frames_in_names(&named.concat()).into_iter();
    let sources = |((argument, pattern), paths): ((&PathBuf, Option<Pattern>), Vec<PathBuf>)| {
        let mut numbered: Vec<_> = paths.into_iter().zip(&mut frames).map(|(path, found)| (found, path)).collect();
        numbered.sort();
        let sources = match &pattern {
            Some(pattern) => sequence(pattern).map_err(|error| error.in_file(argument))?,
            None => numbered.into_iter().map(|((_, frame), path)| Source { path, frame }).collect(),
        };
        Ok((pattern, sources))
    };
    arguments.iter().zip(patterns).zip(named).map(sources).collect()
}

/// The files that a glob or a frame pattern matches now. Anything else, or one that matches nothing, stands for itself.
pub fn files_of(argument: &Path) -> Vec<PathBuf> {
    find(&[argument.into()], None)
        .map_or_else(|_| vec![argument.into()], |found| found.shot.into_iter().map(|source| source.path).collect())
}

/// The frames of a pattern. Holes in an otherwise steady sequence are frames too, which will be reported as missing.
fn sequence(pattern: &Pattern) -> Result<Vec<Source>> {
    let mut found = pattern.find()?;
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
    Ok(found.into_iter().map(|(frame, path)| Source { path, frame: Some(frame) }).collect())
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The file itself, or what it matches as a glob.
fn files(argument: &Path) -> Result<Vec<PathBuf>> {
    let Some(glob) = argument.to_str().filter(|text| text.contains(['*', '?', '[']) && !argument.exists()) else {
        return Ok(vec![argument.into()]);
    };
    // Hidden files are left out here, since the glob crate's own option panics on names that are not UTF-8.
    let is_unasked = |name: &OsStr| name.as_encoded_bytes().starts_with(b".") && !asks_for_hidden(argument, name);
    let matches = |glob: &str| -> Vec<PathBuf> {
        let paths = glob::glob(glob).into_iter().flatten().flatten();
        paths.filter(|path| !path.is_dir() && !path.iter().any(is_unasked)).collect()
    };
    let mut paths = matches(glob);
    if paths.is_empty() {
        // As in `shot [v2]/*.exr`, where the brackets are part of a name.
        paths = matches(&glob.replace('[', "[[]"));
    }
    if paths.is_empty() {
        return Err(Error::new("no files match").hint("check the path"));
    }
    Ok(paths)
}

/// Whether a part of the glob that itself starts with a dot matches `name`.
fn asks_for_hidden(glob: &Path, name: &OsStr) -> bool {
    let mut dotted = glob.iter().filter_map(OsStr::to_str).filter(|part| part.starts_with('.'));
    dotted.any(|part| part == name || glob::Pattern::new(part).is_ok_and(|part| part.matches_path(name.as_ref())))
}
