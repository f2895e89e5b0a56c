//! Entry points and what is bound to their arguments.

use naga::{Binding, BuiltIn, Handle, Module, Type, TypeInner};

use super::refusals::unsupported;
use super::state::{Data, Lowerer};
use crate::Result;
use crate::cpu::ir::{Builder, Value};
use crate::shader::{Parsed, Shader};

/// The members of a stage's argument or result, each with its binding and its number of components.
pub fn members<'m>(module: &'m Module, ty: Handle<Type>, binding: Option<&'m Binding>) -> Vec<(&'m Binding, usize)> {
    match (&module.types[ty].inner, binding) {
        (TypeInner::Vector { size, .. }, Some(binding)) => vec![(binding, *size as usize)],
        (_, Some(binding)) => vec![(binding, 1)],
        (TypeInner::Struct { members: own, .. }, None) => {
            own.iter().flat_map(|member| members(module, member.ty, member.binding.as_ref())).collect()
        }
        (_, None) => Vec::new(),
    }
}

/// The outputs of a vertex stage for one vertex, if they depend on nothing but its index.
pub fn vertex(shader: &Shader, parsed: &Parsed, stage: usize, vertex: u32) -> Option<Vec<f32>> {
    let mut lowerer = Lowerer::new(shader);
    let outputs = lowerer.entry_point(parsed, stage, |ir, binding| match binding {
        Binding::BuiltIn(BuiltIn::VertexIndex) => Ok(vec![ir.constant(vertex)]),
        Binding::BuiltIn(BuiltIn::InstanceIndex) => Ok(vec![ir.constant(0)]),
        _ => Err(unsupported("vertex buffers")),
    });
    outputs.ok()?.into_iter().map(|value| lowerer.ir.bits(value).map(f32::from_bits)).collect()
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
            let values: Result<Vec<_>> = members.into_iter().map(|(binding, _)| input(&mut self.ir, binding)).collect();
            arguments.push(Data::Values(values?.concat()));
        }
        self.call(parsed, function, info, arguments)
    }
}
