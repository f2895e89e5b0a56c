//! Names the outputs.

use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};

use super::{Job, Request, Source};
use crate::files::is_pipe;
use crate::image::FileFormat;
use crate::pattern::Pattern;
use crate::{Chain, Error, Result, text};

pub fn format(request: &Request) -> Result<FileFormat> {
    let output = &request.output;
    if request.is_stream() && request.resume {
        return Err(Error::new("a stream cannot be resumed").hint("write files, or leave out --resume"));
    }
    if !is_pipe(output) && (output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator)) {
        return Err(Error::new("the output is a folder")
            .hint(format!("name the files in it, as in {}", output.join("{stem}.png").display()))
            .in_file(output));
    }
    request.format.map_or_else(|| FileFormat::for_output(output), Ok)
}

pub fn name(
    request: &Request,
    chain: &Chain,
    sources: Vec<(Source, Option<usize>)>,
    is_sequence: bool,
) -> Result<Vec<Job>> {
    let pattern = Pattern::parse(&request.output).filter(|_| !request.is_stream());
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
    let stem = if is_pipe(input) { "stdin".as_ref() } else { input.file_stem().unwrap_or_default() };
    Vec::from_path_lossy(template).replace("{stem}", Vec::from_os_str_lossy(stem)).into_path_buf_lossy()
}
