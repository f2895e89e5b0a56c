//! Fills a shader's uniforms by field name.

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, ArraySize, Block, Expression, Function, GlobalVariable, Handle, Module, Scalar, ScalarKind,
    Statement, Type, TypeInner,
};

use super::file::ShaderFile;
use super::settings::Settings;
use crate::diagnostic::{Diagnostic, Located};
use crate::params::{Params, Value};
use crate::shader::Resource;
use crate::text;

/// WebGPU's limit for a uniform buffer.
const MAX_BYTES: u32 = 1 << 16;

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
    params: &Params,
    problems: &mut Vec<Diagnostic>,
) -> Vec<(String, Resource)> {
    let module = &file.module;
    let given = &Settings::of(params).uniforms.map_or(Value::Table(Vec::new()), |table| table.value);
    let reachable = reachable(module, functions);
    let mut buffers = Vec::new();
    for (handle, global) in
        file.bound_globals(infos).into_iter().filter(|(_, global)| global.space == AddressSpace::Uniform)
    {
        let bytes = module.types[global.ty].inner.size(module.to_ctx());
        if bytes > MAX_BYTES {
            problems.push(file.cannot_bind(handle, "a uniform holds at most 64 KiB"));
            continue;
        }
        let mut words = vec![0; bytes.next_multiple_of(16) as usize / 4];
        for field in fields(module, handle, &reachable) {
            match given.get(field.name) {
                Some(value) => problems
                    .extend(pack(module, field.ty, value, field.name, &mut words[field.offset as usize / 4..]).err()),
                None if field.is_used => {
                    let hint =
                        format!("give it {}, as in uniforms = {{ {} = ... }}", shape(module, field.ty), field.name);
                    problems.push(Diagnostic::error(
                        params.at("uniforms"),
                        format!("the uniform `{}` is missing", field.name),
                        hint,
                    ));
                }
                None => {}
            }
        }
        buffers.push((global.name.clone().unwrap_or_default(), Resource::Uniform(words)));
    }

    let uniforms = module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::Uniform);
    let known: Vec<&str> =
        uniforms.flat_map(|(handle, _)| fields(module, handle, &[])).map(|field| field.name).collect();
    for (key, _) in given.entries().iter().filter(|(key, _)| !known.contains(&key.value.as_str())) {
        problems.push(Diagnostic::error(
            &key.at,
            format!("unknown uniform `{}`", key.value),
            text::suggest(&key.value, &known),
        ));
    }
    buffers
}

fn fields<'m>(module: &'m Module, handle: Handle<GlobalVariable>, users: &[&Function]) -> Vec<Field<'m>> {
    let global = &module.global_variables[handle];
    let TypeInner::Struct { members, .. } = &module.types[global.ty].inner else {
        return vec![Field {
            name: global.name.as_deref().unwrap_or_default(),
            ty: global.ty,
            offset: 0,
            is_used: true,
        }];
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
        let is_padding = name.starts_with('_') || name.starts_with("pad");
        Field {
            name,
            ty: member.ty,
            offset: member.offset,
            is_used: !is_padding && users.iter().any(|user| uses(user, index)),
        }
    };
    members.iter().zip(0..).map(field).collect()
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
    words: &mut [u32],
) -> Result<(), Diagnostic> {
    let mistyped = || {
        Diagnostic::error(
            &given.at,
            format!("the uniform `{name}` cannot be {}", given.value),
            format!("give {}", shape(module, ty)),
        )
    };
    let mut numbers = |scalar: Scalar, columns: usize, rows: usize| {
        let items = flattened(given);
        let bits = items
            .iter()
            .map(|item| to_bits(scalar, item))
            .collect::<Option<Vec<_>>>()
            .filter(|bits| bits.len() == columns * rows)
            .ok_or_else(mistyped)?;
        bits.chunks(rows)
            .enumerate()
            .for_each(|(column, bits)| words[column * rows.next_power_of_two()..][..rows].copy_from_slice(bits));
        Ok(())
    };
    match (&module.types[ty].inner, &given.value) {
        (&TypeInner::Scalar(scalar), Value::Number(_) | Value::Flag(_)) => numbers(scalar, 1, 1),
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
        (TypeInner::Struct { members, .. }, Value::Table(entries)) if entries.len() == members.len() => {
            members.iter().try_for_each(|member| {
                let value = member.name.as_ref().and_then(|key| given.value.get(key)).ok_or_else(mistyped)?;
                pack(module, member.ty, value, name, &mut words[member.offset as usize / 4..])
            })
        }
        _ => Err(mistyped()),
    }
}

fn flattened(given: &Located<Value>) -> Vec<&Value> {
    if let Value::List(items) = &given.value { items.iter().flat_map(flattened).collect() } else { vec![&given.value] }
}

/// Uniforms cannot hold a `bool`, so engines use an integer, and `true` may stand for 1.
fn to_bits(scalar: Scalar, value: &Value) -> Option<u32> {
    match (scalar, value) {
        (Scalar::F32, &Value::Number(number)) => (number as f32).is_finite().then_some((number as f32).to_bits()),
        (Scalar::I32, &Value::Number(number)) => {
            (f64::from(number as i32) == number).then_some((number as i32).cast_unsigned())
        }
        (Scalar::U32, &Value::Number(number)) => (f64::from(number as u32) == number).then_some(number as u32),
        (Scalar::I32 | Scalar::U32, &Value::Flag(flag)) => Some(flag.into()),
        _ => None,
    }
}
