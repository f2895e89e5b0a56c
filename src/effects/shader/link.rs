//! Makes one WGSL module of a WESL file and what it imports, and leads places in that module back to the files.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use wesl::syntax::PathOrigin;
use wesl::{CompileOptions, EscapeMangler, Feature, Features, Mangler, ModulePath, ResolveError, Resolver, SourceMap};

use crate::diagnostic::{Diagnostic, Located};
use crate::files::canonical;
use crate::params::Value;
use crate::shader::{code, has_attribute, span_of};
use wgsl_parse::SyntaxNode;

use super::blocks::without_blocks;
use super::settings::{Request, Settings};
use super::source::{Piece, Source};
use super::text::Text;

/// The package in which WESL's own compiler offers a host's values.
const CONSTANTS: &str = "constants";

pub fn is_wesl(text: &str) -> bool {
    has_attribute(text, "if") || code(text).windows(2).any(|pair| pair == [":", ":"])
}

/// The features that a pass sets, and whether each is on.
pub fn features(settings: &Settings) -> Vec<(Located<String>, bool)> {
    let Some(given) = &settings.features else { return Vec::new() };
    let on = |item: &Located<Value>| Some((Located { value: item.value.as_text()?.into(), at: item.at.clone() }, true));
    match &given.value {
        Value::Table(entries) => {
            entries.iter().map(|(name, on)| (name.clone(), matches!(on.value, Value::Flag(true)))).collect()
        }
        Value::List(items) => items.iter().filter_map(on).collect(),
        _ => on(given).into_iter().collect(),
    }
}

pub fn link(request: &Request, path: &Path, text: Text) -> Result<Source, Diagnostic> {
    let packages = request.settings.packages.iter().flat_map(|packages| packages.value.entries());
    let package = |(name, folder): &(Located<String>, Located<Value>)| match folder.path() {
        Some(path) if path.join(".").is_dir() => Ok((name.value.clone(), path.join("."))),
        _ => Err(Diagnostic::error(
            &folder.at,
            format!("the package `{}` has no folder there", name.value),
            "give a folder's path, relative to the chain file",
        )),
    };
    let packages: Vec<(String, PathBuf)> = packages.map(package).collect::<Result<_, _>>()?;
    let file = canonical(path);
    let attempt = |origin: PathOrigin, root: &Path| {
        let inside = file.strip_prefix(canonical(root)).ok()?.with_extension("");
        let module = ModulePath::new(origin, inside.iter().map(|part| part.to_string_lossy().into()).collect());
        let loaded = RefCell::new(vec![(module, Some(path.into()), text.clone())]);
        Some(Files { request, root, packages: &packages, loaded, fault: RefCell::default() }.link())
    };
    if let Some(linked) = packages.iter().find_map(|(name, folder)| attempt(PathOrigin::Package(name.clone()), folder))
    {
        return linked.map_err(|(problem, _)| problem);
    }
    // `package::` starts at the nearest folder around the file under which every module is found.
    let mut failures = Vec::new();
    for linked in file.ancestors().skip(1).filter_map(|root| attempt(PathOrigin::Absolute, root)) {
        match linked {
            Err((problem, Fault::NoModule { found })) => failures.push((problem, found)),
            linked => return linked.map_err(|(problem, _)| problem),
        }
    }
    Err(failures.into_iter().min_by_key(|(_, found)| Reverse(*found)).expect("a file lies in a folder").0)
}

enum Fault {
    /// Another root for `package::` may mend it. The root under which most modules were `found` is the likeliest.
    NoModule {
        found: usize,
    },
    Other,
}

struct Files<'a> {
    request: &'a Request<'a>,
    /// The folder of `package::`.
    root: &'a Path,
    packages: &'a [(String, PathBuf)],
    /// The pass's own file comes first.
    loaded: RefCell<Vec<(ModulePath, Option<PathBuf>, Text)>>,
    /// What went wrong in finding or reading a module.
    fault: RefCell<Option<(Diagnostic, Fault)>>,
}

/// WESL names a package that another imports `outer/inner`. There is only one of each here.
fn plain(path: &ModulePath) -> ModulePath {
    let PathOrigin::Package(name) = &path.origin else { return path.clone() };
    ModulePath::new(PathOrigin::Package(name.rsplit('/').next().unwrap_or(name).into()), path.components.clone())
}

struct PlainMangler;

impl Mangler for PlainMangler {
    fn mangle(&self, path: &ModulePath, item: &str) -> String {
        EscapeMangler.mangle(&plain(path), item)
    }
}

impl Files<'_> {
    fn link(self) -> Result<Source, (Diagnostic, Fault)> {
        let features = self.features();
        // naga validates the result, and knows the names that postfx provides.
        let options = CompileOptions { features, keep_root: true, validate: false, ..CompileOptions::default() };
        let root = self.loaded.borrow()[0].0.clone();
        let compiled = wesl::compile_sourcemap(&root, &self, &PlainMangler, &options)
            .map_err(|error| self.fault.take().unwrap_or_else(|| (self.located(error), Fault::Other)))?;
        let mut source = Source::new(&self.loaded.borrow()[0].2);
        source.text = compiled.syntax.global_directives.iter().map(|directive| format!("{directive}\n")).collect();
        let mut seen = HashSet::new();
        for declaration in &compiled.syntax.global_declarations {
            let name = declaration.ident().map(|name| name.to_string());
            if name.clone().is_some_and(|name| !seen.insert(name)) {
                continue;
            }
            let imported = name.as_ref().and_then(|name| compiled.sourcemap.get_decl(name));
            let at = self.text_of(imported.map_or(&root, |(module, _)| module)).whole.at(declaration.span().range());
            source.own_names.extend(name.zip(imported.map(|(_, own)| own.to_string())));
            source.pieces.push(Piece { start: source.text.len(), at });
            source.text += &format!("{}\n\n", declaration.node());
        }
        for (_, path, text) in self.loaded.into_inner().into_iter().skip(1).filter(|(_, path, _)| path.is_some()) {
            source.files.extend(path);
            source.written += &text.wgsl;
        }
        Ok(source)
    }

    fn features(&self) -> Features {
        let flags = features(&self.request.settings).into_iter().map(|(name, is_on)| (name.value, is_on.into()));
        Features { default: Feature::Disable, flags: flags.collect() }
    }

    fn text_of(&self, module: &ModulePath) -> Text {
        let loaded = self.loaded.borrow();
        loaded.iter().find(|(known, ..)| *known == plain(module)).unwrap_or(&loaded[0]).2.clone()
    }

    fn located(&self, error: wesl::Error) -> Diagnostic {
        let wesl::Diagnostic { error, detail } = wesl::Diagnostic::from(error);
        let Text { whole, .. } = self.text_of(&detail.module_path.unwrap_or_else(ModulePath::new_root));
        match &*error {
            wesl::Error::ImportError(wesl::ImportError::MissingDecl(module, name)) => {
                let hint = if module.origin == PathOrigin::Package(CONSTANTS.into()) {
                    "give it in `constants`"
                } else {
                    "check its name, and that `features` lets it be declared"
                };
                Diagnostic::error(&self.mention_of(name), &error, hint)
            }
            wesl::Error::ParseError(error) => {
                Diagnostic::error(&whole.at(error.span.range()), &error.error, "correct the WESL here")
            }
            _ => Diagnostic::error(
                &whole.at(detail.span.map_or(0..0, |span| span.range())),
                error,
                "correct the WESL here",
            ),
        }
    }

    /// Where the latest file that has a word beside `::` first has it.
    fn mention_of(&self, word: &str) -> crate::diagnostic::Location {
        let loaded = self.loaded.borrow();
        let span_in = |text: &str| -> Option<Range<usize>> {
            let code = code(text);
            let is_in_path =
                |[before, own, after]: &&[&str; 3]| *own == word && ([":", "{", ","].contains(before) || *after == ":");
            code.array_windows().find(is_in_path).map(|[_, own, _]| span_of(own, text))
        };
        let found = loaded.iter().rev().find_map(|(.., text)| Some(text.whole.at(span_in(&text.wgsl)?)));
        found.unwrap_or_else(|| loaded[0].2.whole.at(0..0))
    }

    fn load(&self, module: &ModulePath) -> Result<(Option<PathBuf>, Text), (Diagnostic, Fault)> {
        let missing = |word: &str, message: String, hint: String, fault| {
            (Diagnostic::error(&self.mention_of(word), message, hint), fault)
        };
        let folder = match &module.origin {
            PathOrigin::Package(name) => match self.packages.iter().find(|(known, _)| known == name) {
                Some((_, folder)) => folder,
                None if name == CONSTANTS => {
                    return self.constants().map(|text| (None, text)).map_err(|problem| (problem, Fault::Other));
                }
                None => {
                    let hint = format!("say where it is, as in packages = {{ {name} = \"path/to/folder\" }}");
                    return Err(missing(name, format!("the package `{name}` is not known"), hint, Fault::Other));
                }
            },
            _ => self.root,
        };
        let stem: PathBuf =
            if module.components.is_empty() { "package".into() } else { module.components.iter().collect() };
        let Some(path) = ["wesl", "wgsl"]
            .map(|kind| folder.join(&stem).with_extension(kind))
            .into_iter()
            .find(|path| path.is_file())
        else {
            let hint = format!("put it in {}.wesl or .wgsl", folder.join(stem).display());
            return Err(missing(
                module.last().unwrap_or("package"),
                format!("the module `{module}` is missing"),
                hint,
                Fault::NoModule { found: self.loaded.borrow().len() },
            ));
        };
        let path: PathBuf = path.components().collect();
        let read = Text::read(&path).unwrap_or_else(|error| Err(self.request.params.error("file", error)));
        Ok((Some(path), read.map_err(|problem| (problem, Fault::Other))?))
    }

    /// The pass's `constants` as a module.
    fn constants(&self) -> Result<Text, Diagnostic> {
        let given = self.request.settings.constants.iter().flat_map(|table| table.value.entries());
        let is_name = |name: &str| code(name) == [name] && name.starts_with(char::is_alphabetic);
        let scalars = given
            .filter(|(name, value)| is_name(&name.value) && matches!(value.value, Value::Number(_) | Value::Flag(_)));
        let module: String =
            scalars.map(|(name, value)| format!("const {} = {};\n", name.value, value.value)).collect();
        Text::new(Path::new(CONSTANTS), &module)
    }
}

impl Resolver for Files<'_> {
    fn resolve_source<'a>(&'a self, module: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let module = plain(module);
        if self.loaded.borrow().iter().all(|(known, ..)| *known != module) {
            let (path, text) = self.load(&module).map_err(|fault| {
                self.fault.replace(Some(fault));
                ResolveError::ModuleNotFound(module.clone(), String::new())
            })?;
            self.loaded.borrow_mut().push((module.clone(), path, text));
        }
        Ok(without_blocks(&self.text_of(&module).wgsl, &self.features()).into())
    }
}
