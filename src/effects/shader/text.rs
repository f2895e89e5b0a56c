//! The text of one of a user's files, as the compilers are to see it.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Location};
use crate::shader::{code, span_of, too_deep_at};
use crate::{Result, text_file};

/// Compilers recurse once for each operator, and a thread's stack holds a few times this many.
const MAX_DEPTH: usize = 512;

const OTHER_LANGUAGES: &[(&str, &[&str], &str)] = &[
    ("GLSL", &["glsl", "frag", "fs", "fsh", "vert", "comp"], "translate it first, as in: naga FILE.frag FILE.wgsl"),
    (
        "HLSL",
        &["hlsl", "hlsli", "fx", "shader", "usf"],
        "translate it first: dxc -spirv, and then naga FILE.spv FILE.wgsl",
    ),
    ("Slang", &["slang"], "translate it first: slangc FILE.slang -target wgsl"),
    ("Metal", &["metal"], "write it in WGSL"),
];

#[derive(Clone)]
pub struct Text {
    /// Each place in it is the same place in the file.
    pub wgsl: String,
    pub whole: Location,
}

impl Text {
    /// The outer error is that the file cannot be read, and the inner one is a fault in it.
    pub fn read(path: &Path) -> Result<Result<Self, Diagnostic>> {
        let text = text_file::read(path, text_file::MAX_SOURCE_BYTES).map_err(|error| error.in_file(path))?;
        Ok(Self::new(path, &text))
    }

    pub fn new(path: &Path, text: &str) -> Result<Self, Diagnostic> {
        let whole = Location::of(path.display(), text, None);
        refuse_other_languages(path, text, &whole)?;
        if let Some(offset) = too_deep_at(text, MAX_DEPTH) {
            let message = format!("this expression is over the limit of {MAX_DEPTH} operators in a row");
            return Err(Diagnostic::error(
                &whole.at(offset..offset + 1),
                message,
                "split it with `let`, or write a loop",
            ));
        }
        Ok(Self { wgsl: respelt(text), whole })
    }
}

fn refuse_other_languages(path: &Path, text: &str, whole: &Location) -> Result<(), Diagnostic> {
    let (extension, code) = (path.extension().unwrap_or_default().to_string_lossy().to_lowercase(), code(text));
    let is_glsl = code.windows(2).any(|pair| matches!(pair, ["#", "version"] | ["void", "main"]));
    let known = OTHER_LANGUAGES.iter().find(|(_, extensions, _)| extensions.contains(&&*extension));
    // People do keep WGSL in files of other names.
    if let Some((language, _, hint)) =
        known.filter(|_| !code.contains(&"fn")).or(is_glsl.then_some(&OTHER_LANGUAGES[0]))
    {
        let first = code.first().map_or(0..0, |token| span_of(token, text));
        return Err(Diagnostic::error(
            &whole.at(first),
            format!("this is {language}, and postfx runs WGSL and WESL"),
            hint,
        ));
    }
    let Some(&[sign, name]) = code.array_windows().find(|[sign, _]| matches!(*sign, "#" | "$")) else { return Ok(()) };
    let hint = match name {
        "import" | "include" => "write it as WESL: `import package::file::item;`, with other packages in `packages`",
        "ifdef" | "ifndef" | "if" | "else" | "endif" => "write it as WESL: `@if(NAME)`, with the names in `features`",
        "define_import_path" => "remove it: in WESL, a module's path is that of its file",
        _ => "use an `override` and `constants`, or give the file that your engine's preprocessor makes",
    };
    let message = format!("`{sign}{name}` is for an engine's preprocessor, and is neither WGSL nor WESL");
    Err(Diagnostic::error(&whole.at(span_of(sign, text).start..span_of(name, text).end), message, hint))
}

/// Makes halves into floats, which WGSL allows a device to compute them as, and gives push constants their new name.
/// Each word keeps its length.
fn respelt(text: &str) -> String {
    let (mut wgsl, code) = (text.to_string(), code(text));
    let is_half_type = |word: &str| {
        matches!(
            word.as_bytes(),
            [b'v', b'e', b'c', b'2'..=b'4', b'h'] | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', b'h']
        )
    };
    for (index, &word) in code.iter().enumerate() {
        let (mut span, before) = (span_of(word, text), &code[..index]);
        let new = match word {
            "f16" if before.ends_with(&["enable"]) && code.get(index + 1) == Some(&";") => {
                span = span_of(before[index - 1], text).start..span_of(code[index + 1], text).end;
                String::new()
            }
            "f16" => "f32".into(),
            "push_constant" if before.ends_with(&["var", "<"]) => "immediate".into(),
            "h" if before.ends_with(&["."])
                && before.iter().rev().nth(1).is_some_and(|whole| whole.bytes().all(|byte| byte.is_ascii_digit())) =>
            {
                "f".into()
            }
            _ if is_half_type(word) || word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with('h') => {
                format!("{}f", &word[..word.len() - 1])
            }
            _ => continue,
        };
        wgsl.replace_range(span.clone(), &format!("{new:0$}", span.len()));
    }
    wgsl
}

/// Whether a file's name is that of a shader in any language.
pub fn is_shader_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let others = OTHER_LANGUAGES.iter().flat_map(|(_, extensions, _)| *extensions);
    ["wgsl", "wesl"].iter().chain(others).any(|known| *known == extension)
}
