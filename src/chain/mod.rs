//! From TOML to a validated chain of passes, with every problem reported at once.

mod document;
mod expand;
mod keys;
mod lint;
mod load;
mod overrides;
mod parse;
mod wiring;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use expand::Target;
pub use keys::{ENCODE, INPUT, PASS, TOP};
pub use overrides::Override;

use crate::color::{ColorSpace, Config};
use crate::diagnostic::Diagnostic;
use crate::effects::{Effect, Meter, Recipe, Role};
use crate::graph::Format;
use crate::image::Encode;
use crate::pattern::Pattern;

/// Passes that are known to fit together, with the files that they name loaded.
#[derive(Debug)]
pub struct Chain {
    name: String,
    is_built_in: bool,
    pub(crate) source: String,
    /// Only the inputs and passes that the output depends on.
    pub(crate) inputs: Vec<Input>,
    pub(crate) passes: Vec<Pass>,
    output: String,
    pub(crate) encode: Encode,
    /// Whether left meets right. `None` leaves that to the source.
    wraps: Option<bool>,
    /// Whether the chain itself says what the source's numbers are, so that they must reach it undecoded.
    takes_stored_numbers: bool,
    warnings: Vec<Diagnostic>,
    files: Vec<PathBuf>,
    /// A hash of the settings and of the contents of the tables and shaders.
    pub(crate) digest: u128,
}

/// A further texture to read: a layer of the input, or another file.
#[derive(Debug)]
pub struct Input {
    pub name: String,
    /// It may be a frame pattern.
    pub file: Option<PathBuf>,
    pub layer: Option<String>,
    pub space: Option<ColorSpace>,
}

#[derive(Debug)]
pub struct Pass {
    pub name: String,
    pub effect: &'static Effect,
    pub role: Role,
    pub recipe: Recipe,
    pub reads: Vec<String>,
    pub writes: String,
    /// As a share of the source's size.
    pub resolution: Option<f64>,
    pub format: Option<Format>,
    /// Whether it is left out when the source is a finished picture.
    pub is_for_scenes_only: bool,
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
    pub fn path(&self, frame: i64) -> Option<PathBuf> {
        let file = self.file.as_ref()?;
        Some(
            Pattern::parse(file)
                .filter(|_| !file.is_file())
                .map_or_else(|| file.clone(), |pattern| pattern.path(frame)),
        )
    }
}

impl Pass {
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
    pub(crate) fn input_paths(&self, frame: Option<i64>) -> impl Iterator<Item = PathBuf> {
        self.inputs.iter().filter_map(move |input| input.path(frame.unwrap_or(0)))
    }

    /// The pass that meters, if there is one.
    pub(crate) fn meter(&self) -> Option<(Meter, &Pass)> {
        self.passes.iter().find_map(|pass| Some((pass.recipe.meter?, pass)))
    }

    /// The config of the first `ocio` pass.
    pub(crate) fn config(&self) -> Option<&Arc<Config>> {
        self.passes.iter().find_map(|pass| pass.recipe.config.as_ref())
    }

    /// The name of every texture.
    pub(crate) fn textures(&self) -> impl Iterator<Item = &str> {
        let inputs = self.inputs.iter().map(|input| &input.name);
        [&self.source].into_iter().chain(inputs).chain(self.passes.iter().map(|pass| &pass.writes)).map(String::as_str)
    }

    /// Appends the passes of a straight chain that has no inputs of its own.
    pub(crate) fn followed_by(mut self, next: Self) -> Self {
        for pass in next.passes {
            let writes = format!("{}, then {}", self.output, pass.name);
            self.passes.push(Pass { reads: vec![std::mem::replace(&mut self.output, writes.clone())], writes, ..pass });
        }
        self
    }
}

impl fmt::Display for InvalidChain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for InvalidChain {}
