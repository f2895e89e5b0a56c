//! Fills a shader's uniforms by field name.

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, ArraySize, Block, Expression, Function, GlobalVariable, Handle, Module, Scalar, ScalarKind,
    Statement, Type, TypeInner,
};

use super::file::ShaderFile;
use super::settings::{Request, given, unknown_keys};
use super::terms::{Term, terms_of};
use crate::diagnostic::{Diagnostic, Located};
use crate::params::Value;
use crate::pixels::Size;
use crate::shader::Resource;
use crate::text;

/// WebGPU's limit for a uniform buffer.
const MAX_BYTES: u32 = 1 << 16;

/// The words of each uniform buffer, by its variable.
pub struct Uniforms(Vec<(String, Vec<Term>)>);

impl Uniforms {
    /// For a pass whose first input and whose result have these sizes.
    pub fn resources(&self, input: Size, output: Size) -> impl Iterator<Item = (String, Resource)> {
        let words = move |terms: &[Term]| terms.iter().map(|term| term.word(input, output)).collect();
        self.0.iter().map(move |(name, terms)| (name.clone(), Resource::Uniform(words(terms))))
    }
}

/// Push constants count as uniforms.
pub fn is_uniform(global: &GlobalVariable) -> bool {
    matches!(global.space, AddressSpace::Uniform | AddressSpace::Immediate)
}

/// A member of a uniform struct, or a uniform that is not a struct.
struct Field<'m> {
    name: &'m str,
    ty: Handle<Type>,
    offset: u32,
    is_used: bool,
}

/// A buffer for each uniform that the functions use. Fields that they never read may be left out, and are zero.
pub fn bind(
    file: &ShaderFile,
    functions: &[&Function],
    infos: &[&FunctionInfo],
    request: &Request,
    problems: &mut Vec<Diagnostic>,
) -> Uniforms {
    let (module, table) = (&file.module, &request.settings.uniforms);
    let reachable = reachable(module, functions);
    let mut buffers = Vec::new();
    for (handle, global) in file.bound_globals(infos).into_iter().filter(|(_, global)| is_uniform(global)) {
        let bytes = module.types[global.ty].inner.size(module.to_ctx());
        if bytes > MAX_BYTES {
            problems.push(file.cannot_bind(handle, "a uniform holds at most 64 KiB"));
            continue;
        }
        let (mut words, fields) =
            (vec![Term::ZERO; bytes.next_multiple_of(16) as usize / 4], fields(file, handle, &reachable));
        // Fields may also be given under their variable's name, which tells equal names apart.
        let is_struct = matches!(module.types[global.ty].inner, TypeInner::Struct { .. });
        let own = given(table, file.name_of(global)).filter(|own| is_struct && matches!(own.value, Value::Table(_)));
        let names: Vec<&str> = fields.iter().map(|field| field.name).collect();
        problems.extend(unknown_keys(own.filter(|_| !names.contains(&file.name_of(global))), "uniform", &names));
        for field in fields {
            match own.and_then(|own| own.value.get(field.name)).or(given(table, field.name)) {
                Some(value) => problems
                    .extend(pack(module, field.ty, value, field.name, &mut words[field.offset as usize / 4..]).err()),
                None if field.is_used && !request.is_alone => {
                    let hint =
                        format!("give it {}, as in uniforms = {{ {} = ... }}", shape(module, field.ty), field.name);
                    problems.push(Diagnostic::error(
                        request.params.at("uniforms"),
                        format!("the uniform `{}` is missing", field.name),
                        hint,
                    ));
                }
                // A file that is checked alone gets ones, since zeros would fold much of it away.
                None if field.is_used => {
                    let len = module.types[field.ty].inner.size(module.to_ctx()) as usize / 4;
                    let is_float = module.types[field.ty].inner.scalar() == Some(Scalar::F32);
                    words[field.offset as usize / 4..][..len].fill(Term::constant(if is_float {
                        1f32.to_bits()
                    } else {
                        1
                    }));
                }
                None => {}
            }
        }
        buffers.push((global.name.clone().unwrap_or_default(), words));
    }

    let mut known = Vec::new();
    for (handle, global) in module.global_variables.iter().filter(|(_, global)| is_uniform(global)) {
        known.extend(fields(file, handle, &[]).iter().map(|field| field.name));
        let is_grouped = given(table, file.name_of(global)).is_some_and(|own| matches!(own.value, Value::Table(_)));
        known.extend(is_grouped.then(|| file.name_of(global)));
    }
    problems.extend(unknown_keys(table.as_ref(), "uniform", &known));
    Uniforms(buffers)
}

fn fields<'m>(file: &'m ShaderFile, handle: Handle<GlobalVariable>, users: &[&Function]) -> Vec<Field<'m>> {
    let module = &file.module;
    let global = &module.global_variables[handle];
    let TypeInner::Struct { members, .. } = &module.types[global.ty].inner else {
        return vec![Field { name: file.name_of(global), ty: global.ty, offset: 0, is_used: true }];
    };
    let uses = |function: &&Function, member: u32| {
        let is_global = |pointer| function.expressions[pointer] == Expression::GlobalVariable(handle);
        function.expressions.iter().any(|(_, expression)| match *expression {
            Expression::AccessIndex { base, index } => index == member && is_global(base),
            Expression::Load { pointer } => is_global(pointer),
            _ => false,
        })
    };
    let field = |(member, index): (&'m naga::StructMember, u32)| {
        let name = member.name.as_deref().unwrap_or_default();
        Field {
            name,
            ty: member.ty,
            offset: member.offset,
            is_used: !is_padding(name) && users.iter().any(|user| uses(user, index)),
        }
    };
    members.iter().zip(0..).map(field).collect()
}

fn is_padding(name: &str) -> bool {
    name.starts_with('_') || name.starts_with("pad")
}

/// The functions, and all that they call.
fn reachable<'m>(module: &'m Module, roots: &[&'m Function]) -> Vec<&'m Function> {
    let mut found = roots.to_vec();
    let mut blocks: Vec<&Block> = roots.iter().map(|function| &function.body).collect();
    while let Some(block) = blocks.pop() {
        for statement in block {
            match statement {
                Statement::Block(inner) => blocks.push(inner),
                Statement::If { accept: first, reject: second, .. }
                | Statement::Loop { body: first, continuing: second, .. } => blocks.extend([first, second]),
                Statement::Switch { cases, .. } => blocks.extend(cases.iter().map(|case| &case.body)),
                Statement::Call { function, .. }
                    if !found.iter().any(|known| std::ptr::eq(*known, &module.functions[*function])) =>
                {
                    found.push(&module.functions[*function]);
                    blocks.push(&module.functions[*function].body);
                }
                _ => {}
            }
        }
    }
    found
}

/// How a value of a type is written in a chain.
fn shape(module: &Module, ty: Handle<Type>) -> String {
    let noun = |scalar: Scalar| match scalar.kind {
        ScalarKind::Sint => "whole number",
        ScalarKind::Uint => "whole, unsigned number",
        _ => "number",
    };
    match module.types[ty].inner {
        TypeInner::Scalar(scalar) => format!("a {}", noun(scalar)),
        TypeInner::Vector { size, scalar } => format!("a list of {}", text::count(size as usize, noun(scalar))),
        TypeInner::Matrix { columns, rows, .. } => {
            format!("a list of {} columns of {} numbers", columns as u8, rows as u8)
        }
        TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
            format!("a list of {count}, each {}", shape(module, base))
        }
        TypeInner::Struct { ref members, .. } => {
            format!("a table of {}", text::list(members.iter().filter_map(|member| member.name.as_ref())))
        }
        _ => "a value".into(),
    }
}

/// Writes a value at the start of `words`, in WGSL's layout.
fn pack(
    module: &Module,
    ty: Handle<Type>,
    given: &Located<Value>,
    name: &str,
    words: &mut [Term],
) -> Result<(), Diagnostic> {
    let mistyped = || {
        Diagnostic::error(
            &given.at,
            format!("the uniform `{name}` cannot be {}", given.value),
            format!("give {}", shape(module, ty)),
        )
    };
    let mut numbers = |scalar: Scalar, columns: usize, rows: usize| {
        let (items, mut terms) = (flattened(given), Vec::new());
        for item in &items {
            terms.extend(match item.as_text().filter(|text| text.starts_with('$')) {
                Some(name) => terms_of(name, scalar, items.len() == 1 && rows == 4)
                    .map_err(|error| Diagnostic::located(&given.at, error))?,
                None => vec![Term::constant(to_bits(scalar, item).ok_or_else(mistyped)?)],
            });
        }
        if terms.len() != columns * rows {
            return Err(mistyped());
        }
        terms
            .chunks(rows)
            .enumerate()
            .for_each(|(column, terms)| words[column * rows.next_power_of_two()..][..rows].copy_from_slice(terms));
        Ok(())
    };
    match (&module.types[ty].inner, &given.value) {
        (&TypeInner::Scalar(scalar), Value::Number(_) | Value::Flag(_) | Value::Text(_)) => numbers(scalar, 1, 1),
        (&TypeInner::Vector { size, scalar }, _) => numbers(scalar, 1, size as usize),
        (&TypeInner::Matrix { columns, rows, scalar }, _) => numbers(scalar, columns as usize, rows as usize),
        (&TypeInner::Array { base, size: ArraySize::Constant(count), stride }, Value::List(items))
            if items.len() == count.get() as usize =>
        {
            items
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| pack(module, base, item, name, &mut words[index * stride as usize / 4..]))
        }
        (TypeInner::Struct { members, .. }, Value::Table(_)) => {
            let names: Vec<&str> = members.iter().filter_map(|member| member.name.as_deref()).collect();
            unknown_keys(Some(given), "field", &names).pop().map_or(Ok(()), Err)?;
            members.iter().zip(names).try_for_each(|(member, key)| match given.value.get(key) {
                Some(value) => pack(module, member.ty, value, key, &mut words[member.offset as usize / 4..]),
                None if is_padding(key) => Ok(()),
                None => Err(mistyped()),
            })
        }
        _ => Err(mistyped()),
    }
}

fn flattened(given: &Located<Value>) -> Vec<&Value> {
    if let Value::List(items) = &given.value { items.iter().flat_map(flattened).collect() } else { vec![&given.value] }
}

/// Uniforms cannot hold a `bool`, so engines use an integer, and `true` may stand for 1.
pub fn to_bits(scalar: Scalar, value: &Value) -> Option<u32> {
    match (scalar, value) {
        (Scalar::F32, &Value::Number(number)) => (number as f32).is_finite().then_some((number as f32).to_bits()),
        (Scalar::I32, &Value::Number(number)) => {
            (f64::from(number as i32) == number).then_some((number as i32).cast_unsigned())
        }
        (Scalar::U32, &Value::Number(number)) => (f64::from(number as u32) == number).then_some(number as u32),
        (Scalar::I32 | Scalar::U32 | Scalar::BOOL, &Value::Flag(flag)) => Some(flag.into()),
        _ => None,
    }
}
