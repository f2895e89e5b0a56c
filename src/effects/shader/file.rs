//! A user's WGSL file, compiled so that errors point into it.

use std::path::Path;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Function, GlobalVariable, Handle, Module, ShaderStage, Span};

use super::link::{features, is_wesl, link};
use super::settings::Request;
use super::source::Source;
use super::text::Text;
use crate::diagnostic::{Diagnostic, Location};
use crate::params::FileName;
use crate::shader::{
    FETCH, attribute_words, causes, code, declared, has_attribute, mentions, prefixed, span_of, validate,
    without_directives,
};
use crate::text;

const BILINEAR: &str = include_str!("../../../shaders/common/bilinear.wgsl");

/// What a per-pixel function may use without declaring it, and stand-ins that let the file compile alone.
const PROVIDED: &[(&str, &str)] = &[
    ("output_size", "const output_size = vec2i(2);"),
    ("frame", "struct PostfxFrame { number: i32, time: f32 } var<private> frame: PostfxFrame;"),
];

/// Keeps the names of a separate vertex stage apart.
const VERTEX_PREFIX: &str = "postfx_vertex_";

pub struct ShaderFile {
    /// The user's text, then `bilinear` if it calls that, and any separate vertex stage.
    pub source: Source,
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

/// The WGSL of the file that the parameter `key` names.
pub fn read(request: &Request, key: &str, name: &FileName) -> Result<Source, Diagnostic> {
    let Some(path) = &name.path else {
        let built_in = crate::presets::file(&name.text).expect("it is built in");
        return Ok(Source::new(&Text::new(Path::new(&name.text), built_in)?));
    };
    let text = Text::read(path).map_err(|error| request.params.error(key, error))??;
    let mut source = if is_wesl(&text.wgsl) { link(request, path, text)? } else { Source::new(&text) };
    source.files.push(path.clone());
    Ok(source)
}

/// Parses and validates a source, followed by declarations that it may use.
fn compile(source: &Source, stand_ins: &str) -> Result<(Module, ModuleInfo), Diagnostic> {
    let at = |span: Option<Span>| source.at(span.and_then(|span| span.to_range()).unwrap_or(0..0));
    let module = naga::front::wgsl::parse_str(&format!("{}\n{stand_ins}", source.text)).map_err(|error| {
        // Of several places, the last is the use and the others are declarations.
        let start = |span: &Span| span.to_range().map(|span| span.start).filter(|&start| start < source.text.len());
        let (span, label) = error.labels().max_by_key(|(span, _)| start(span)).unzip();
        let is_left_out = |name: &str| error.message().contains(&format!("`{name}`")) && !source.pieces.is_empty();
        let hint =
            match declared(&source.written).into_iter().any(is_left_out) && error.message().contains("no definition") {
                true => "import it, or turn on in `features` what its `@if` asks for",
                false => label.filter(|label| !label.is_empty()).unwrap_or("correct the WGSL here"),
            };
        Diagnostic::error(&at(span), source.in_own_names(error.message()), source.in_own_names(hint))
    })?;
    let info = validate(&module).map_err(|error| {
        let message = source.in_own_names(&causes(error.as_inner()));
        Diagnostic::error(&at(error.spans().last().map(|(span, _)| *span)), message, "correct the WGSL here")
    })?;
    Ok((module, info))
}

impl ShaderFile {
    pub fn load(request: &Request, mut source: Source) -> Result<Self, Diagnostic> {
        if let Some(name) = &request.settings.vertex {
            let vertex = read(request, "vertex", name)?;
            compile(&vertex, "")?;
            let renamed = |name: &str| (format!("{VERTEX_PREFIX}{name}"), vertex.own_name(name).to_string());
            source.own_names.extend(declared(&vertex.text).into_iter().map(renamed));
            source.text += &format!("\n{}", prefixed(&without_directives(&vertex.text), VERTEX_PREFIX));
            source.files.extend(vertex.files);
            source.written += &format!("\n{}", vertex.written);
        }
        if let Some((name, _)) =
            features(&request.settings).iter().find(|(name, _)| !mentions(&source.written, &name.value))
        {
            let hint = text::suggest(&name.value, attribute_words(&source.written, &["if", "elif"]));
            return Err(Diagnostic::error(&name.at, format!("the shader has no feature `{}`", name.value), hint));
        }
        let needs = |text: &str, name: &str| {
            !has_attribute(text, "fragment") && mentions(text, name) && !declared(text).contains(name)
        };
        if needs(&source.text, "bilinear") {
            source.text += &format!("\n{BILINEAR}");
        }
        let (text, reads) = (&source.text, request.reads);
        let by_name = reads.iter().map(|name| format!("{FETCH}_{}", name.replace(|c: char| !c.is_alphanumeric(), "_")));
        let mut fetches: Vec<(String, usize)> = Vec::new();
        for (fetch, input) in [(FETCH.into(), 0)].into_iter().chain(by_name.zip(0..)) {
            let is_used = needs(text, &fetch) || needs(text, &format!("{fetch}_size"));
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
                .filter(|(name, _)| needs(text, name))
                .map(|(_, stand_in)| stand_in)
                .collect::<String>()
        };
        let provided = PROVIDED.iter().filter(|(name, _)| needs(text, name)).map(|(_, stand_in)| stand_in.to_string());
        let stand_ins: String = provided.chain(fetches.iter().map(of_fetch)).collect();
        let (module, info) = compile(&source, &stand_ins)?;
        Ok(Self { source, module, info, fetches })
    }

    pub fn at(&self, span: Span) -> Location {
        self.source.at(span.to_range().unwrap_or(0..0))
    }

    /// What the user calls a global.
    pub fn name_of<'a>(&'a self, global: &'a GlobalVariable) -> &'a str {
        self.source.own_name(global.name.as_deref().unwrap_or_default())
    }

    /// Every function and entry point.
    pub fn functions(&self) -> impl Iterator<Item = (&Function, &FunctionInfo)> {
        let entries = self.module.entry_points.iter().enumerate();
        (self.module.functions.iter().map(|(handle, function)| (function, &self.info[handle])))
            .chain(entries.map(|(index, entry)| (&entry.function, self.info.get_entry_point(index))))
    }

    /// The `@fragment` entry points of the pass's own file.
    pub fn fragments(&self) -> Vec<(&str, Entry)> {
        let own =
            self.module.entry_points.iter().enumerate().filter(|(_, entry)| !entry.name.starts_with(VERTEX_PREFIX));
        let fragments = own.filter(|(_, entry)| entry.stage == ShaderStage::Fragment);
        fragments.map(|(index, entry)| (entry.name.as_str(), Entry::Fragment(index))).collect()
    }

    pub fn entry(&self, Request { params, settings, .. }: &Request) -> Result<Entry, Diagnostic> {
        let fragments = self.fragments();
        let functions = self.module.functions.iter();
        let functions =
            functions.filter_map(|(handle, function)| Some((function.name.as_deref()?, Entry::Function(handle))));
        let all: Vec<(&str, Entry)> = fragments.iter().copied().chain(functions).collect();
        let named = |name: &str| all.iter().find(|(known, _)| *known == name).map(|(_, entry)| *entry);
        let names = |entries: &[(&str, Entry)]| entries.iter().map(|(name, _)| String::from(*name)).collect::<Vec<_>>();
        match (settings.entry.as_deref(), &fragments[..]) {
            (Some(name), _) => named(name).ok_or_else(|| {
                let hint = text::suggest(name, names(if fragments.is_empty() { &all } else { &fragments }));
                let missing =
                    || Diagnostic::error(params.at("entry"), format!("the shader has no entry point `{name}`"), hint);
                self.refuse_compute(Some(name)).unwrap_or_else(missing)
            }),
            (None, [(_, only)]) => Ok(*only),
            (None, []) => named("effect").ok_or_else(|| {
                let hint = match self.source.pieces.is_empty() {
                    true => "give it a `@fragment` entry point, or `fn effect(color: vec4f) -> vec4f`",
                    false => {
                        "give it a `@fragment` entry point, or turn on in `features` what that one's `@if` asks for"
                    }
                };
                self.refuse_compute(None)
                    .unwrap_or_else(|| Diagnostic::error(params.at("file"), "the shader has nothing to run", hint))
            }),
            (None, _) => Err(Diagnostic::error(
                params.at("file"),
                "the shader has several entry points",
                format!("choose one with `entry`: {}", text::list(names(&fragments))),
            )),
        }
    }

    /// The error for a compute entry point, if there is one, or one of this name.
    fn refuse_compute(&self, name: Option<&str>) -> Option<Diagnostic> {
        let is_meant = |entry: &&naga::EntryPoint| {
            entry.stage == ShaderStage::Compute && name.is_none_or(|name| name == entry.name)
        };
        let name = &self.module.entry_points.iter().find(is_meant)?.name;
        let hint =
            "move its body into a `@fragment`: take the pixel from `@builtin(position)`, and return what it stores";
        Some(Diagnostic::error(
            &self.at_function(name),
            format!("`{name}` is a compute entry point, which postfx does not run"),
            hint,
        ))
    }

    /// Where a function's name stands in its declaration.
    pub fn at_function(&self, name: &str) -> Location {
        let text = &self.source.text;
        let found = code(text).array_windows().find(|pair| **pair == ["fn", name]).map(|[_, name]| span_of(name, text));
        self.source.at(found.unwrap_or(0..0))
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
            (_, naga::TypeInner::Image { class, .. }) if class.is_multisampled() => "a multisampled texture",
            (_, naga::TypeInner::Image { arrayed: true, .. }) => "an array of textures",
            (_, naga::TypeInner::Image { dim: naga::ImageDimension::Cube, .. }) => "a cube map",
            (_, naga::TypeInner::Image { .. }) => "a kind of texture",
            (_, naga::TypeInner::Sampler { comparison: true }) => "a comparison sampler",
            (_, naga::TypeInner::Sampler { .. }) => "a sampler",
            _ => "a kind of variable",
        };
        let message = format!("`{}` is {what} that postfx cannot bind here", self.name_of(global));
        Diagnostic::error(&self.at(self.module.global_variables.get_span(handle)), message, hint)
    }
}
