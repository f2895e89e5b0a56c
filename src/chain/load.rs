//! Finds a chain's text: in a file, among the built-in chains, or as given.

use std::path::{Path, PathBuf};

use super::{Chain, InvalidChain, Override, parse};
use crate::diagnostic::{Diagnostic, Location};
use crate::image::FileFormat;
use crate::{Error, effects, presets, text, text_file};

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
        let parsed = match refuse_other_kinds(path).and_then(|()| text_file::read(path, text_file::MAX_SOURCE_BYTES)) {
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

    /// The same chain with further overrides. The files that it names are read again.
    pub fn with(&self, overrides: &[Override]) -> Result<Self, InvalidChain> {
        let (text, whole, earlier) = &self.written;
        let mut chain = parse::chain(text, whole, &[earlier, overrides].concat(), !self.passes.is_empty())?;
        chain.files.extend(self.files.iter().filter(|old| !chain.files.contains(old)).cloned().collect::<Vec<_>>());
        Ok(Self { name: self.name.clone(), is_built_in: self.is_built_in, ..chain })
    }

    /// Checks each entry point of a WGSL or WESL file, without the values that a chain would give it. Overrides may set
    /// the keys of its pass, as in `shader.features.NAME=true`. It gives what is wrong on any device, and then what
    /// only the CPU engine refuses.
    pub fn check_shader(path: &Path, overrides: &[Override]) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        parse::lone_shader(path, overrides).unwrap_or_else(|problems| (problems, Vec::new()))
    }

    /// Whether a file's name is that of a shader, in a language that postfx runs or not.
    pub fn is_shader(path: &Path) -> bool {
        effects::is_shader_name(path)
    }

    /// The chain with no passes, which only converts. Overrides may set `encode` keys.
    pub fn conversion(overrides: &[Override]) -> Result<Self, InvalidChain> {
        let chain = parse::chain("", &Location::of("conversion", "", None), overrides, false)?;
        Ok(Self { name: if chain.passes.is_empty() { "conversion" } else { "--pass" }.into(), ..chain })
    }
}

/// Says how to use a file that is plainly not a chain, rather than listing its faults as TOML.
fn refuse_other_kinds(path: &Path) -> Result<(), Error> {
    let in_a_pass = |effect| format!("name it in a chain: `[[pass]]`, `effect = \"{effect}\"`, `file = \"...\"`");
    let (kind, hint) = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        _ if Chain::is_shader(path) => ("a shader", in_a_pass("shader")),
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
    Diagnostic::located(&Location::of(path.display(), "", None), error)
}
