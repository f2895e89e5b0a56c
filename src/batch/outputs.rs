//! Names the outputs, and refuses those that would destroy something.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::{Job, Request, Source, is_pipe};
use crate::image::FileFormat;
use crate::pattern::Pattern;
use crate::{Chain, Error, Result, text};

pub fn format(request: &Request) -> Result<FileFormat> {
    let output = &request.output;
    if is_pipe(output) && request.resume {
        return Err(Error::new("a stream cannot be resumed").hint("write files, or leave out --resume"));
    }
    if !is_pipe(output) && (output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator)) {
        return Err(Error::new("the output is a folder")
            .hint(format!("name the files in it, as in {}", output.join("{stem}.png").display()))
            .in_file(output));
    }
    request.format.or(is_pipe(output).then_some(FileFormat::Png)).map_or_else(|| FileFormat::for_path(output), Ok)
}

pub fn name(
    request: &Request,
    chain: &Chain,
    sources: Vec<(Source, Option<usize>)>,
    is_sequence: bool,
) -> Result<Vec<Job>> {
    let pattern = Pattern::parse(&request.output);
    let mut dump_names: Vec<String> = Vec::new();
    for texture in chain.textures().filter(|_| request.dump.is_some()) {
        // A texture's name may hold anything, and must not lead out of the folder.
        let safe: String =
            texture.chars().take(100).map(|c| if c.is_alphanumeric() || "-_ ".contains(c) { c } else { '_' }).collect();
        dump_names.push(text::unused(&safe, |name| dump_names.iter().any(|known| known.eq_ignore_ascii_case(name))));
    }
    let job = |(source, in_shot): (Source, Option<usize>)| {
        let numbered = match (&pattern, source.frame) {
            (Some(pattern), Some(frame)) => pattern.path(frame),
            (Some(_), None) if is_sequence => {
                return Err(Error::new("its name has no frame number to put in the output's")
                    .hint("name the outputs with {stem}")
                    .in_file(&source.path));
            }
            _ => request.output.clone(),
        };
        let dump = |name: &String| {
            with_stem(Path::new(&format!("{}{name}.exr", if is_sequence { "{stem}." } else { "" })), &source.path)
        };
        let dumps =
            request.dump.iter().flat_map(|folder| dump_names.iter().map(|name| folder.join(dump(name)))).collect();
        Ok(Job { output: with_stem(&numbered, &source.path), source, in_shot, dumps })
    };
    sources.into_iter().map(job).collect()
}

fn with_stem(template: &Path, input: &Path) -> PathBuf {
    let Some(text) = template.to_str() else { return template.into() };
    let stem = if is_pipe(input) { "stdin".as_ref() } else { input.file_stem().unwrap_or_default() };
    let pieces: Vec<OsString> = text.split("{stem}").map(Into::into).collect();
    pieces.join(stem).into()
}

pub fn check(request: &Request, chain: &Chain, shot: &[Source], jobs: &[Job]) -> Result<()> {
    let sources = shot.iter().chain(jobs.iter().map(|job| &job.source));
    let further = sources.clone().flat_map(|source| chain.input_paths(source.frame));
    let read = sources.map(|source| source.path.clone()).chain(further).chain(chain.files().iter().cloned());
    let made = jobs.iter().flat_map(|job| {
        [&job.output].into_iter().chain(&job.dumps).map(|path| (path.as_path(), Some(job.source.path.as_path())))
    });
    refuse_harm(read, made.chain(request.also_written.iter().map(|path| (path.as_path(), None))))
}

/// Fails if a file to be written, each with the input that it is made from, is also read, or is written twice.
pub fn refuse_harm<'a>(
    read: impl Iterator<Item = PathBuf>,
    written: impl Iterator<Item = (&'a Path, Option<&'a Path>)>,
) -> Result<()> {
    let read: std::collections::HashSet<PathBuf> =
        read.filter(|path| !is_pipe(path)).map(|path| identity(&path)).collect();
    let mut makers: HashMap<PathBuf, Option<&Path>> = HashMap::new();
    for (path, maker) in written.filter(|(path, _)| !is_pipe(path)) {
        let identity = identity(path);
        if read.contains(&identity) {
            return Err(Error::new("this is an input, and would be overwritten")
                .hint("write to another name or folder")
                .in_file(path));
        }
        // A device such as /dev/null may take any number of frames.
        let is_device = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        // The usual file systems of macOS and Windows ignore case.
        let ignores_case = cfg!(any(target_os = "macos", windows));
        let identity = if ignores_case { identity.to_string_lossy().to_lowercase().into() } else { identity };
        match (makers.insert(identity, maker).filter(|_| !is_device), maker) {
            (None, _) => {}
            (Some(Some(first)), Some(second)) if first != second => {
                let error = Error::new(format!(
                    "both {} and {} would be written to this same output",
                    first.display(),
                    second.display()
                ));
                return Err(error
                    .hint("put #### or {stem} in the output's name, so that each input has its own")
                    .in_file(path));
            }
            (Some(_), _) => {
                return Err(Error::new("this would be written twice")
                    .hint("give each input once, and each output its own name")
                    .in_file(path));
            }
        }
    }
    Ok(())
}

/// One path for each file, whether or not it exists yet: links are followed as far as the path exists.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut parts = path.components();
        let last = parts.next_back();
        let mut resolved = match last {
            None => return std::env::current_dir().unwrap_or_default(),
            Some(_) => identity(parts.as_path()),
        };
        match last {
            Some(Component::ParentDir) => drop(resolved.pop()),
            other => resolved.extend(other),
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}
