//! Entry points and what is bound to their arguments.

use naga::{Binding, BuiltIn, Handle, Module, ScalarKind, Type, TypeInner};

use super::refusals::unsupported;
use super::state::{Data, Lowerer};
use crate::cpu::ir::{Builder, Value};
use crate::shader::{Parsed, Shader};
use crate::{Error, Result};

/// An input or an output of a stage.
#[derive(Clone, Copy)]
pub struct Member<'m> {
    pub binding: &'m Binding,
    pub components: usize,
    pub kind: ScalarKind,
}

/// Those of a stage's argument or result.
pub fn members<'m>(module: &'m Module, ty: Handle<Type>, binding: Option<&'m Binding>) -> Vec<Member<'m>> {
    match (&module.types[ty].inner, binding) {
        (ty, Some(binding)) => {
            let components = if let TypeInner::Vector { size, .. } = ty { *size as usize } else { 1 };
            vec![Member { binding, components, kind: ty.scalar_kind().unwrap_or(ScalarKind::Float) }]
        }
        (TypeInner::Struct { members: own, .. }, None) => {
            own.iter().flat_map(|member| members(module, member.ty, member.binding.as_ref())).collect()
        }
        (_, None) => Vec::new(),
    }
}

/// The bits of a vertex stage's outputs for one vertex. `None` if it needs more than the vertex's index.
pub fn vertex(shader: &Shader, parsed: &Parsed, stage: usize, vertex: u32) -> Result<Option<Vec<u32>>> {
    let mut lowerer = Lowerer::new(shader);
    let outputs = lowerer.entry_point(parsed, stage, |ir, binding| match binding {
        Binding::BuiltIn(BuiltIn::VertexIndex) => Ok(vec![ir.constant(vertex)]),
        Binding::BuiltIn(BuiltIn::InstanceIndex) => Ok(vec![ir.constant(0)]),
        _ => Err(unsupported("vertex buffers")),
    });
    let constant = |value| {
        lowerer.ir.bits(value).ok_or_else(|| {
            Error::new("the vertex stage depends on the frame, the time or a texture's pixels")
                .hint("move that work into the fragment stage")
        })
    };
    outputs.ok().map(|outputs| outputs.into_iter().map(constant).collect()).transpose()
}

pub fn entry_index(shader: &Shader, module: &Module) -> usize {
    module
        .entry_points
        .iter()
        .position(|entry| entry.name == shader.main().name)
        .expect("the entry point was found when loading")
}

impl Lowerer<'_> {
    /// Calls an entry point, with `input` giving the value of each binding that it takes.
    pub fn entry_point(
        &mut self,
        parsed: &Parsed,
        index: usize,
        input: impl Fn(&mut Builder, &Binding) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let (function, info) = (&parsed.module.entry_points[index].function, parsed.info.get_entry_point(index));
        self.declare_globals(parsed, info)?;
        let mut arguments = Vec::new();
        for argument in &function.arguments {
            let members = members(&parsed.module, argument.ty, argument.binding.as_ref());
            let values: Result<Vec<_>> =
                members.into_iter().map(|member| input(&mut self.ir, member.binding)).collect();
            arguments.push(Data::Values(values?.concat()));
        }
        self.call(parsed, function, info, arguments)
    }
}
