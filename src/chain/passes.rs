//! A chain that has been checked.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::overrides::Override;
use crate::color::Config;
use crate::diagnostic::{Diagnostic, Location};
use crate::effects::{Effect, Meter, Recipe, Role};
use crate::graph::Format;
use crate::image::{Encode, InputSpace};
use crate::pattern::{Pattern, with_stem};

/// Passes that are known to fit together, with the files that they name loaded.
#[derive(Debug)]
pub struct Chain {
    pub(super) name: String,
    pub(super) is_built_in: bool,
    pub(crate) source: String,
    /// Only the inputs and passes that an output depends on.
    pub(crate) inputs: Vec<Input>,
    pub(crate) passes: Vec<Pass>,
    pub(crate) output: String,
    pub(crate) encode: Encode,
    /// The texture that a JPEG's gain map is made of.
    pub(super) gain_map: Option<String>,
    pub(crate) outputs: Vec<NamedOutput>,
    /// Whether left meets right. `None` leaves that to the source.
    pub(super) wraps: Option<bool>,
    /// Whether the chain itself says what the source's numbers are, so that they must reach it undecoded.
    pub(super) takes_stored_numbers: bool,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) files: Vec<PathBuf>,
    /// A hash of the settings and of the contents of the tables and shaders.
    pub(crate) digest: u128,
    /// Its text and where that is from, and the overrides that were applied to it.
    pub(super) written: (String, Location, Vec<Override>),
}

/// One of `[outputs]`.
#[derive(Debug)]
pub struct NamedOutput {
    pub name: String,
    pub texture: String,
    pub encode: Encode,
    pub gain_map: Option<String>,
}

/// A further texture to read: a layer of the input, or another file.
#[derive(Debug, Default)]
pub struct Input {
    pub name: String,
    /// It may be a frame pattern.
    pub file: Option<PathBuf>,
    /// What is added to the frame's number in that pattern.
    pub offset: i64,
    /// The names of objects, if it is a matte.
    pub matte: Option<Vec<String>>,
    pub layer: Option<String>,
    pub space: Option<InputSpace>,
    /// Whether a pass asked for it, and no table of the chain.
    pub is_guide: bool,
    /// If there are any, it is the layer that has one of them, and a frame may lack it.
    pub usual_names: &'static [&'static str],
}

#[derive(Debug)]
pub struct Pass {
    pub name: String,
    pub effect: &'static Effect,
    pub role: Role,
    pub recipe: Recipe,
    /// A mask comes last.
    pub reads: Vec<String>,
    pub mask: Option<Mask>,
    /// The key of each of its guides, and the input that holds it.
    pub guides: Vec<(&'static str, String)>,
    pub writes: String,
    /// As a share of the source's size.
    pub resolution: Option<f64>,
    pub format: Option<Format>,
    /// Whether it is left out when the source is a finished picture.
    pub is_for_scenes_only: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Mask {
    pub is_inverted: bool,
}

/// All that is wrong with a chain that cannot run.
#[derive(Debug)]
pub struct InvalidChain {
    /// Errors and warnings, in the order of their files.
    pub diagnostics: Vec<Diagnostic>,
    /// The files whose change might mend it.
    pub files: Vec<PathBuf>,
}

impl Input {
    /// The file that it reads for a frame, if that is not the source's.
    pub fn path(&self, source: &Path, frame: i64) -> Option<PathBuf> {
        let file = self.file.as_ref()?;
        if file.is_file() {
            return Some(file.clone());
        }
        let numbered = Pattern::parse(file).map(|pattern| pattern.path(frame.saturating_add(self.offset)));
        Some(with_stem(numbered.as_ref().unwrap_or(file), source))
    }
}

impl Pass {
    /// The textures that it reads, each with whether an input image must reach it just as it is stored.
    pub fn each_read(&self) -> impl Iterator<Item = (&str, bool)> {
        let is_mask = |place: usize| self.mask.is_some() && place + 1 == self.reads.len();
        let as_stored = move |place: usize| is_mask(place) || self.recipe.stored_reads.get(place) == Some(&true);
        self.reads.iter().enumerate().map(move |(place, name)| (&**name, as_stored(place)))
    }

    /// Whether it is left out for a source that is, or is not, a finished picture.
    pub fn is_skipped(&self, is_finished: bool) -> bool {
        self.is_for_scenes_only && is_finished
    }
}

impl Chain {
    /// The chain's file, or its built-in name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is one of the built-in chains.
    pub fn is_built_in(&self) -> bool {
        self.is_built_in
    }

    /// What is allowed, but probably a mistake.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The shaders that a GPU can run but the CPU engine cannot.
    pub fn cpu_refusals(&self) -> impl Iterator<Item = &Diagnostic> {
        self.passes.iter().filter_map(|pass| pass.recipe.cpu_refusal.as_ref())
    }

    /// Its own file, those that it names, and those that OpenColorIO has opened for it so far.
    pub fn files(&self) -> Vec<PathBuf> {
        let configs = self.passes.iter().filter_map(|pass| pass.recipe.config.as_ref());
        self.files.iter().cloned().chain(Config::opened_files(configs)).collect()
    }

    /// The files that `[inputs]` names for a frame.
    pub(crate) fn input_paths(&self, source: &Path, frame: Option<i64>) -> impl Iterator<Item = PathBuf> {
        self.inputs.iter().filter_map(move |input| input.path(source, frame.unwrap_or(0)))
    }

    /// The passes that meter, in order.
    pub(crate) fn meters(&self) -> impl Iterator<Item = (&str, Meter)> {
        self.passes.iter().filter_map(|pass| Some((&*pass.name, pass.recipe.meter?)))
    }

    /// The textures that `texture` is made from, and itself.
    pub(crate) fn lineage<'a>(&'a self, texture: &'a str) -> HashSet<&'a str> {
        let mut names = HashSet::from([texture, &self.source]);
        for pass in self.passes.iter().rev() {
            if names.contains(&*pass.writes) {
                names.extend(pass.reads.iter().chain(pass.guides.iter().map(|(_, input)| input)).map(String::as_str));
            }
        }
        names
    }

    /// The config of the first `ocio` pass.
    pub(crate) fn config(&self) -> Option<&Arc<Config>> {
        self.passes.iter().find_map(|pass| pass.recipe.config.as_ref())
    }

    /// The names of the source and of `[inputs]`.
    pub(super) fn given_textures(&self) -> impl Iterator<Item = &str> {
        [&*self.source].into_iter().chain(self.inputs.iter().filter(|input| !input.is_guide).map(|input| &*input.name))
    }

    /// The name of every texture.
    pub(crate) fn textures(&self) -> impl Iterator<Item = &str> {
        self.given_textures().chain(self.passes.iter().map(|pass| &*pass.writes))
    }
}

impl fmt::Display for InvalidChain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for InvalidChain {}
