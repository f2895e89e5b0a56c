//! Understands the outputs that were asked for, and names their files.

use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};

use super::inputs::InputFile;
use super::request::Request;
use crate::chain::{Chain, Sink};
use crate::files::{is_discarded, is_pipe, is_stream};
use crate::image::FileFormat;
use crate::pattern::{Pattern, with_stem};
use crate::{Error, Result, text};

/// One output of a request, for all frames.
#[derive(Debug)]
pub struct Template {
    pub path: PathBuf,
    pub sink: Sink,
    /// Whether all frames go down it in order, as they do into a movie.
    pub is_stream: bool,
}

impl Chain {
    /// Splits `NAME=PATH`, where the chain has `[outputs]`. For any other chain, `=` is just a character in a file's name.
    pub fn split_output(&self, argument: &Path) -> (Option<String>, PathBuf) {
        let bytes = Vec::from_path_lossy(argument);
        let named = bytes
            .split_once_str("=")
            .filter(|(name, _)| !self.outputs.is_empty() && name.find_byteset(b"/\\").is_none());
        named.map_or((None, argument.into()), |(name, path)| {
            (Some(name.to_str_lossy().into()), path.to_vec().into_path_buf_lossy())
        })
    }
}

pub fn templates(request: &Request, chain: &Chain) -> Result<Vec<Template>> {
    let template = |argument: &PathBuf| {
        let (name, path) = chain.split_output(argument);
        let is_stream = is_stream(&path) && !is_discarded(&path);
        if is_stream && request.resume {
            return Err(Error::new("a stream cannot be resumed").hint("write files, or leave out --resume"));
        }
        if !is_pipe(&path) && (path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)) {
            let hint = format!("name the files in it, as in {}", path.join("{stem}.png").display());
            return Err(Error::new("the output is a folder").hint(hint).in_file(&path));
        }
        let given = request.format.filter(|_| request.outputs.len() == 1 || FileFormat::for_path(&path).is_err());
        let format = given.map_or_else(|| FileFormat::for_output(&path), Ok)?;
        let sink = chain.sink(name.as_deref(), Some(format)).map_err(|error| error.in_file(&path))?;
        if format.is_movie() && request.shard.is_some() {
            return Err(Error::new("a shard cannot make a movie")
                .hint("write frames, and make the movie of them afterwards")
                .in_file(&path));
        }
        let is_named_per_frame = Pattern::parse(&path).is_some()
            || ["{stem}", "{layer}"].iter().any(|mark| path.to_string_lossy().contains(mark));
        if format.is_movie() && is_named_per_frame {
            return Err(Error::new("a movie is one file for all frames").hint("give it a plain name").in_file(&path));
        }
        Ok(Template { path, sink, is_stream: is_stream || format.is_movie() })
    };
    let templates: Vec<_> = request.outputs.iter().map(template).collect::<Result<_>>()?;
    if templates.is_empty() { Err(Error::new("no output was asked for").hint("name one")) } else { Ok(templates) }
}

impl Template {
    /// Its file for one input. `{layer}` is left in.
    pub fn path_for(&self, input: &InputFile, is_sequence: bool) -> Result<PathBuf> {
        if self.is_stream { Ok(with_stem(&self.path, &input.path)) } else { output_for(&self.path, input, is_sequence) }
    }
}

/// Fills an input's frame and stem into the name of an output.
pub fn output_for(name: &Path, input: &InputFile, is_sequence: bool) -> Result<PathBuf> {
    let numbered = match (Pattern::parse(name), input.frame) {
        (Some(pattern), Some(frame)) => pattern.path(frame),
        (Some(_), None) if is_sequence => {
            return Err(Error::new("its name has no frame number to put in the output's")
                .hint("name the outputs with {stem}")
                .in_file(&input.path));
        }
        _ => name.into(),
    };
    Ok(with_stem(&numbered, &input.path))
}

/// Names of textures or layers as parts of file names. They may hold anything, and must not lead out of the folder.
pub fn file_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut safe: Vec<String> = Vec::new();
    for name in names {
        let is_kept = |(place, c): (usize, char)| {
            c.is_alphanumeric() || "-_ ".contains(c) || c == '.' && place > 0 && !name.contains("..")
        };
        let own: String =
            name.chars().take(100).enumerate().map(|each| if is_kept(each) { each.1 } else { '_' }).collect();
        safe.push(text::unused(&own, |name| safe.iter().any(|known| known.eq_ignore_ascii_case(name))));
    }
    safe
}
