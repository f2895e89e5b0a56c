//! From TOML to a validated chain of passes, with every problem reported at once.

mod document;
mod expand;
mod keys;
mod lint;
mod overrides;
mod parse;
mod wiring;

use std::fmt;
use std::path::{Path, PathBuf};

pub use expand::Target;
pub use keys::{ENCODE, INPUT, PASS, TOP};
pub use overrides::Override;

use crate::color::ColorSpace;
use crate::diagnostic::{Diagnostic, Location};
use crate::effects::{Effect, Meter, Recipe};
use crate::graph::Format;
use crate::image::{Encode, FileFormat};
use crate::{Error, presets, text};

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
    pub recipe: Recipe,
    pub reads: Vec<String>,
    pub writes: String,
    /// As a share of the source's size.
    pub resolution: Option<f64>,
    pub format: Option<Format>,
}

/// All that is wrong with a chain that cannot run.
#[derive(Debug)]
pub struct InvalidChain {
    /// Errors and warnings, in the order of their files.
    pub diagnostics: Vec<Diagnostic>,
    /// The files whose change might mend it.
    pub files: Vec<PathBuf>,
}

impl Chain {
    /// Loads a chain file, or the built-in chain of that name if there is no such file.
    pub fn load(name: impl AsRef<Path>, overrides: &[Override]) -> Result<Self, InvalidChain> {
        let path = name.as_ref();
        let shown = path.display().to_string();
        if let Some(built_in) = presets::file(&shown).filter(|_| !path.is_file() && !shown.ends_with(".wgsl")) {
            let name = shown.trim_end_matches(".toml");
            let chain =
                parse::chain(built_in, &Location::of(format!("built-in {name}"), built_in, None), overrides, true)?;
            return Ok(Self { name: name.into(), is_built_in: true, ..chain });
        }
        let parsed = match refuse_other_kinds(path).and_then(|()| text::read(path, text::MAX_SOURCE_BYTES)) {
            Ok(text) => parse::chain(&text, &Location::of(&shown, &text, path.parent()), overrides, true),
            Err(error) => Err(InvalidChain { diagnostics: vec![unreadable(path, error)], files: Vec::new() }),
        };
        let with_own = |files: Vec<PathBuf>| [path.into()].into_iter().chain(files).collect();
        match parsed {
            Ok(chain) => Ok(Self { name: shown, files: with_own(chain.files), ..chain }),
            Err(invalid) => Err(InvalidChain { files: with_own(invalid.files), ..invalid }),
        }
    }

    /// Reads a chain from text. Paths in it are relative to the working folder.
    pub fn parse(toml: &str, overrides: &[Override]) -> Result<Self, InvalidChain> {
        parse::chain(toml, &Location::of("chain", toml, Some(Path::new(""))), overrides, true)
    }

    /// The chain with no passes, which only converts. Overrides may set `encode` keys.
    pub fn conversion(overrides: &[Override]) -> Result<Self, InvalidChain> {
        let chain = parse::chain("", &Location::of("conversion", "", None), overrides, false)?;
        Ok(Self { name: "conversion".into(), ..chain })
    }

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

    /// Its own file, and those that it names.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The files that `[inputs]` names for a frame.
    pub(crate) fn input_paths(&self, frame: Option<i64>) -> impl Iterator<Item = PathBuf> {
        self.inputs.iter().filter_map(move |input| input.path(frame.unwrap_or(0)))
    }

    /// The pass that meters, if there is one, and the texture that it looks at.
    pub(crate) fn meter(&self) -> Option<(Meter, &str)> {
        self.passes.iter().find_map(|pass| Some((pass.recipe.meter?, pass.reads[0].as_str())))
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

/// Says how to use a file that is plainly not a chain, rather than listing its faults as TOML.
fn refuse_other_kinds(path: &Path) -> Result<(), Error> {
    let in_a_pass = |effect| format!("name it in a chain: `[[pass]]`, `effect = \"{effect}\"`, `file = \"...\"`");
    let (kind, hint) = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "wgsl" => ("a shader", in_a_pass("shader")),
        "cube" => ("a lookup table", in_a_pass("lut")),
        _ if FileFormat::for_path(path).is_ok() => ("an image", "`postfx info` describes images".into()),
        _ => return Ok(()),
    };
    Err(Error::new(format!("this is {kind}, not a chain")).hint(hint))
}

fn unreadable(path: &Path, error: Error) -> Diagnostic {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let with_extension = path.with_extension("toml");
    let hint = match with_extension.is_file() {
        true => format!("did you mean `{}`?", with_extension.display()),
        false => format!("for a built-in chain, {}", text::suggest(&name, presets::chains().map(|chain| chain.0))),
    };
    let error = if path.exists() { error } else { Error::new("there is no such chain file").hint(hint) };
    Diagnostic::located(&Location::of(path.display(), "", None), error.in_file(path))
}

impl fmt::Display for InvalidChain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for InvalidChain {}
