//! A user's WGSL file, compiled so that errors point into it.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Function, GlobalVariable, Handle, Module, ShaderStage, Span};

use super::settings::Settings;
use crate::diagnostic::{Diagnostic, Location};
use crate::params::{FileName, Params};
use crate::shader::{FETCH, causes, declared, has_attribute, mentions, too_deep_at, validate};
use crate::{text, text_file};

const BILINEAR: &str = include_str!("../../../shaders/common/bilinear.wgsl");

/// Compilers recurse once for each operator, and a thread's stack holds a few times this many.
const MAX_DEPTH: usize = 512;

/// What a per-pixel function may use without declaring it, and stand-ins that let the file compile alone.
const PROVIDED: &[(&str, &str)] = &[
    ("output_size", "const output_size = vec2i(2);"),
    ("frame", "struct PostfxFrame { number: i32 } var<private> frame: PostfxFrame;"),
];

pub struct ShaderFile {
    /// The user's text, and `bilinear` if it calls that.
    pub text: String,
    whole: Location,
    pub module: Module,
    pub info: ModuleInfo,
    /// Each function that it reads other pixels with, and which of the pass's inputs that reads.
    pub fetches: Vec<(String, usize)>,
}

#[derive(Clone, Copy)]
pub enum Entry {
    /// An index into the module's entry points.
    Fragment(usize),
    Function(Handle<Function>),
}

/// The text of a pass's file, and a location that covers it.
fn read(params: &Params) -> Result<(String, Location), Diagnostic> {
    let (shown, text) = match Settings::of(params).file.expect("it is required") {
        FileName { path: Some(path), .. } => {
            let text = text_file::read(&path, text_file::MAX_SOURCE_BYTES);
            (path.display().to_string(), text.map_err(|error| params.error("file", error.in_file(&path)))?)
        }
        FileName { text: name, .. } => (name.clone(), crate::presets::file(&name).expect("it is built in").into()),
    };
    let whole = Location::of(shown, &text, None);
    Ok((text, whole))
}

impl ShaderFile {
    /// `reads` names the textures that the pass reads. One that the chain does not name is empty.
    pub fn load(params: &Params, reads: &[String]) -> Result<Self, Diagnostic> {
        let (mut text, whole) = read(params)?;
        if let Some(offset) = too_deep_at(&text, MAX_DEPTH) {
            let message = format!("this expression is over the limit of {MAX_DEPTH} operators in a row");
            return Err(Diagnostic::error(
                &whole.at(offset..offset + 1),
                message,
                "split it with `let`, or write a loop",
            ));
        }
        let needs = |text: &str, name: &str| {
            !has_attribute(text, "fragment") && mentions(text, name) && !declared(text).contains(name)
        };
        if needs(&text, "bilinear") {
            text = format!("{text}\n{BILINEAR}");
        }
        let by_name = reads.iter().map(|name| format!("{FETCH}_{}", name.replace(|c: char| !c.is_alphanumeric(), "_")));
        let mut fetches: Vec<(String, usize)> = Vec::new();
        for (fetch, input) in [(FETCH.into(), 0)].into_iter().chain(by_name.zip(0..)) {
            let is_used = needs(&text, &fetch) || needs(&text, &format!("{fetch}_size"));
            // An input that is named `size` cannot have a function of its own.
            if is_used && fetch != "fetch_size" && fetches.iter().all(|(known, _)| *known != fetch) {
                fetches.push((fetch, input));
            }
        }
        let of_fetch = |(fetch, _): &(String, usize)| {
            let size = format!("{fetch}_size");
            let stand_ins = [
                (fetch, format!("fn {fetch}(pixel: vec2i) -> vec4f {{ return vec4f(); }}")),
                (&size, format!("const {size} = vec2i(2);")),
            ];
            stand_ins
                .into_iter()
                .filter(|(name, _)| needs(&text, name))
                .map(|(_, stand_in)| stand_in)
                .collect::<String>()
        };
        let provided = PROVIDED.iter().filter(|(name, _)| needs(&text, name)).map(|(_, stand_in)| stand_in.to_string());
        let stand_ins: String = provided.chain(fetches.iter().map(of_fetch)).collect();
        let at = |span: Option<Span>| whole.at(span.and_then(|span| span.to_range()).unwrap_or(0..0));
        let module = naga::front::wgsl::parse_str(&format!("{text}\n{stand_ins}")).map_err(|error| {
            // Of several places, the last is the use and the others are declarations.
            let (span, label) = error
                .labels()
                .max_by_key(|(span, _)| span.to_range().map(|span| span.start).filter(|&start| start < text.len()))
                .unzip();
            Diagnostic::error(
                &at(span),
                error.message(),
                label.filter(|label| !label.is_empty()).unwrap_or("correct the WGSL here"),
            )
        })?;
        let info = validate(&module).map_err(|error| {
            let hint =
                if mentions(&text, "f16") { "`f16` is not supported; use `f32`" } else { "correct the WGSL here" };
            Diagnostic::error(&at(error.spans().last().map(|(span, _)| *span)), causes(error.as_inner()), hint)
        })?;
        Ok(Self { fetches, text, whole, module, info })
    }

    pub fn at(&self, span: Span) -> Location {
        self.whole.at(span.to_range().unwrap_or(0..0))
    }

    pub fn entry(&self, params: &Params) -> Result<Entry, Diagnostic> {
        let entry_points =
            self.module.entry_points.iter().enumerate().filter(|(_, entry)| entry.stage == ShaderStage::Fragment);
        let fragments: Vec<(&str, Entry)> =
            entry_points.map(|(index, entry)| (entry.name.as_str(), Entry::Fragment(index))).collect();
        let functions = self
            .module
            .functions
            .iter()
            .filter_map(|(handle, function)| Some((function.name.as_deref()?, Entry::Function(handle))));
        let all: Vec<(&str, Entry)> = fragments.iter().copied().chain(functions).collect();
        let named = |name: &str| all.iter().find(|(known, _)| *known == name).map(|(_, entry)| *entry);
        let names = |entries: &[(&str, Entry)]| entries.iter().map(|(name, _)| String::from(*name)).collect::<Vec<_>>();
        match (Settings::of(params).entry.as_deref(), &fragments[..]) {
            (Some(name), _) => named(name).ok_or_else(|| {
                let hint = text::suggest(name, names(if fragments.is_empty() { &all } else { &fragments }));
                Diagnostic::error(params.at("entry"), format!("the shader has no entry point `{name}`"), hint)
            }),
            (None, [(_, only)]) => Ok(*only),
            (None, []) => named("effect").ok_or_else(|| {
                Diagnostic::error(
                    params.at("file"),
                    "the shader has nothing to run",
                    "give it a `@fragment` entry point, or `fn effect(color: vec4f) -> vec4f`",
                )
            }),
            (None, _) => Err(Diagnostic::error(
                params.at("file"),
                "the shader has several entry points",
                format!("choose one with `entry`: {}", text::list(names(&fragments))),
            )),
        }
    }

    /// The bound globals that any of `users` touches, in binding order.
    pub fn bound_globals(&self, users: &[&FunctionInfo]) -> Vec<(Handle<GlobalVariable>, &GlobalVariable)> {
        let is_used = |handle: Handle<GlobalVariable>| users.iter().any(|user| !user[handle].is_empty());
        let mut globals: Vec<_> = self
            .module
            .global_variables
            .iter()
            .filter(|(handle, global)| global.space != naga::AddressSpace::Private && is_used(*handle))
            .collect();
        globals.sort_by_key(|(_, global)| global.binding);
        globals
    }

    /// The error for a global that postfx has nothing to bind to.
    pub fn cannot_bind(&self, handle: Handle<GlobalVariable>, hint: &str) -> Diagnostic {
        let global = &self.module.global_variables[handle];
        let what = match (global.space, &self.module.types[global.ty].inner) {
            (naga::AddressSpace::Storage { .. }, _) => "a storage buffer",
            (naga::AddressSpace::WorkGroup, _) => "workgroup memory",
            (_, naga::TypeInner::Image { class: naga::ImageClass::Storage { .. }, .. }) => "a storage texture",
            (_, naga::TypeInner::Image { .. }) => "a kind of texture",
            (_, naga::TypeInner::Sampler { .. }) => "a kind of sampler",
            _ => "a kind of variable",
        };
        let message =
            format!("`{}` is {what} that postfx cannot bind here", global.name.as_deref().unwrap_or_default());
        Diagnostic::error(&self.at(self.module.global_variables.get_span(handle)), message, hint)
    }
}
