//! What a fragment shader's textures and samplers are bound to.

use std::path::PathBuf;

use naga::valid::FunctionInfo;
use naga::{Expression, GlobalVariable, ImageClass, ImageDimension, ScalarKind, TypeInner};

use super::file::ShaderFile;
use super::settings::{Request, given, unknown_keys};
use super::uniforms::is_uniform;
use crate::diagnostic::Diagnostic;
use crate::effects::lut::lattice_table;
use crate::pixels::Size;
use crate::shader::{Resource, Table};
use crate::text;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Color,
    Depth,
    Table,
    Sampler,
}

/// One of a pass's `reads`, as the shader has it.
#[derive(Clone, Default)]
pub struct Input {
    /// `None` if the entry point does not use it.
    pub variable: Option<String>,
    pub is_depth: bool,
    /// Whether it would miss a green and a blue that the texture lacks.
    pub needs_color: bool,
}

#[derive(Default)]
pub struct Bound {
    pub inputs: Vec<Input>,
    /// The samplers and the tables.
    pub resources: Vec<(String, Resource)>,
    /// The file of each table, and a hash of its entries.
    pub tables: Vec<(PathBuf, u128)>,
}

fn kind_of(file: &ShaderFile, global: &GlobalVariable) -> Option<Kind> {
    const FLOATS: ImageClass = ImageClass::Sampled { kind: ScalarKind::Float, multi: false };
    match file.module.types[global.ty].inner {
        TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class: FLOATS } => Some(Kind::Color),
        TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class: ImageClass::Depth { multi: false } } => {
            Some(Kind::Depth)
        }
        TypeInner::Image { dim: ImageDimension::D3, class: FLOATS, .. } => Some(Kind::Table),
        TypeInner::Sampler { comparison: false } => Some(Kind::Sampler),
        _ => None,
    }
}

/// The globals of these kinds in binding order: those that `user` touches, or with none all that the file declares.
fn globals<'f>(file: &'f ShaderFile, user: Option<&FunctionInfo>, kinds: &[Kind]) -> Vec<&'f GlobalVariable> {
    let used =
        file.module.global_variables.iter().filter(|(handle, _)| user.is_none_or(|user| !user[*handle].is_empty()));
    let is_wanted = |global: &&GlobalVariable| kind_of(file, global).is_some_and(|kind| kinds.contains(&kind));
    let mut globals: Vec<_> = used.map(|(_, global)| global).filter(is_wanted).collect();
    globals.sort_by_key(|global| global.binding);
    globals
}

/// How many textures a pass must read for an entry point.
pub fn count(file: &ShaderFile, entry: usize) -> usize {
    globals(file, Some(file.info.get_entry_point(entry)), &[Kind::Color, Kind::Depth]).len()
}

pub fn bind(file: &ShaderFile, entry: usize, request: &Request, problems: &mut Vec<Diagnostic>) -> Bound {
    let (user, settings) = (file.info.get_entry_point(entry), &request.settings);
    for (handle, _) in file
        .bound_globals(&[user])
        .into_iter()
        .filter(|(_, global)| !is_uniform(global) && kind_of(file, global).is_none())
    {
        let hint = "use `texture_2d<f32>`, `texture_depth_2d`, `texture_3d<f32>`, `sampler` or `var<uniform>`";
        problems.push(file.cannot_bind(handle, hint));
    }
    let names = |kind| globals(file, None, &[kind]).into_iter().map(|global| file.name_of(global)).collect::<Vec<_>>();
    problems.extend(unknown_keys(Some(&settings.sampler), "sampler", &names(Kind::Sampler)));
    problems.extend(unknown_keys(settings.tables.as_ref(), "table", &names(Kind::Table)));

    let mut bound = Bound { inputs: inputs(file, entry, request, problems), ..Bound::default() };
    for global in globals(file, Some(user), &[Kind::Sampler, Kind::Table]) {
        let name = file.name_of(global);
        let resource = match names(Kind::Sampler).iter().position(|sampler| *sampler == name) {
            Some(place) => Ok(Resource::Sampler(settings.sampler_of(name, place))),
            None => table(name, request, &mut bound, problems),
        };
        match resource {
            Ok(resource) => bound.resources.push((global.name.clone().unwrap_or_default(), resource)),
            Err(problem) => problems.push(problem),
        }
    }
    bound
}

fn table(
    name: &str,
    request: &Request,
    bound: &mut Bound,
    problems: &mut Vec<Diagnostic>,
) -> Result<Resource, Diagnostic> {
    let named = given(&request.settings.tables, name);
    let Some((at, path)) = named.and_then(|named| Some((&named.at, named.path()?))) else {
        let hint = format!("give it one, as in tables = {{ {name} = \"look.cube\" }}");
        let missing = Diagnostic::error(request.params.at("tables"), format!("the table `{name}` has no file"), hint);
        let stand_in = Table::new(Size::new(1, 1), 3, &[0.0; 3], Some(1)).ok().filter(|_| request.is_alone);
        return stand_in.map(Resource::Table).ok_or(missing);
    };
    let (table, digest) = lattice_table(&path, at, problems)?;
    bound.tables.push((path, digest));
    Ok(Resource::Table(table))
}

/// `reads` may list the textures that the entry point uses, or all that the file declares.
fn inputs(file: &ShaderFile, entry: usize, request: &Request, problems: &mut Vec<Diagnostic>) -> Vec<Input> {
    let of = |user| globals(file, user, &[Kind::Color, Kind::Depth]);
    let (used, reads) = (of(Some(file.info.get_entry_point(entry))), request.reads.len());
    let input = |global: &GlobalVariable| {
        let (variable, is_depth) =
            (global.name.clone().filter(|_| used.contains(&global)), kind_of(file, global) == Some(Kind::Depth));
        Input {
            needs_color: !is_depth && variable.as_ref().is_some_and(|name| !uses_only_red(file, name)),
            variable,
            is_depth,
        }
    };
    let inputs: Vec<Input> = match used.len() {
        0 => vec![Input::default(); reads],
        count if count == reads => used.iter().copied().map(input).collect(),
        _ => of(None).into_iter().map(input).collect(),
    };
    if inputs.len() != reads {
        let name = &file.module.entry_points[entry].name;
        let message = format!("`{name}` uses {}, but the pass gives it {reads}", text::count(used.len(), "texture"));
        let hint = format!(
            "list one texture in `reads` for each of {}",
            text::list(used.iter().map(|global| file.name_of(global)))
        );
        problems.push(Diagnostic::error(request.params.at("file"), message, hint));
    }
    inputs
}

/// Whether all that the file takes from a texture is the red of its samples, or its size. A lone channel reads as grey
/// everywhere else in postfx, but a GPU gives 0 for the green and blue that it lacks.
fn uses_only_red(file: &ShaderFile, texture: &str) -> bool {
    let module = &file.module;
    file.functions().all(|(function, info)| {
        let expressions = || function.expressions.iter();
        let is_texture = |expression: &Expression| {
            matches!(*expression, Expression::GlobalVariable(global) if module.global_variables[global].name.as_deref() == Some(texture))
        };
        let reds = |texel| expressions().filter(|(_, it)| matches!(**it, Expression::AccessIndex { base, index: 0 } if base == texel)).count();
        let harmless_uses = expressions().filter(|&(handle, expression)| match *expression {
            Expression::ImageQuery { image, .. } => is_texture(&function.expressions[image]),
            Expression::ImageLoad { image, .. } | Expression::ImageSample { image, gather: None, .. } => {
                is_texture(&function.expressions[image]) && info[handle].ref_count == reds(handle)
            }
            _ => false,
        });
        let uses: usize = expressions().filter(|(_, it)| is_texture(it)).map(|(handle, _)| info[handle].ref_count).sum();
        uses == harmless_uses.count()
    })
}
