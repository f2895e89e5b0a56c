//! Moves large arrays of constants into buffers.
//!
//! OpenColorIO's WGSL keeps its tables of hundreds of floats in `var<private>`. A driver may build such an array anew
//! for every pixel, and takes seconds to compile it.

use naga::valid::GlobalUse;
use naga::{AddressSpace, Expression, Literal, Module, ResourceBinding, StorageAccess, TypeInner};

use crate::shader::Parsed;

/// Shorter arrays are left to the driver, which keeps them in registers.
const SHORTEST: usize = 32;
/// WebGPU guarantees eight storage buffers, and the bins of reductions take one.
const MOST: usize = 7;

/// Binds each such array, from `first_binding` on, and returns their contents.
pub fn bind_constant_arrays(parsed: &mut Parsed, first_binding: u32) -> Vec<Vec<f32>> {
    let Parsed { module, info } = parsed;
    let is_only_read = |handle: naga::Handle<naga::GlobalVariable>| {
        let is_passed = |function: &naga::Function| {
            function.arguments.iter().any(|argument| {
                matches!(module.types[argument.ty].inner, TypeInner::Pointer { space: AddressSpace::Private, .. })
            })
        };
        info.get_entry_point(module.entry_points.len() - 1)[handle] == GlobalUse::READ
            && !module.functions.iter().any(|(_, function)| is_passed(function))
    };
    let arrays: Vec<_> = module
        .global_variables
        .iter()
        .filter_map(|(handle, global)| {
            Some((
                handle,
                floats(module, global.init?).filter(|values| values.len() >= SHORTEST && is_only_read(handle))?,
            ))
        })
        .take(MOST)
        .collect();
    for ((handle, _), binding) in arrays.iter().zip(first_binding..) {
        let global = &mut module.global_variables[*handle];
        (global.space, global.init) = (AddressSpace::Storage { access: StorageAccess::LOAD }, None);
        global.binding = Some(ResourceBinding { group: 0, binding });
    }
    arrays.into_iter().map(|(_, values)| values).collect()
}

fn floats(module: &Module, array: naga::Handle<Expression>) -> Option<Vec<f32>> {
    let Expression::Compose { ty, components } = &module.global_expressions[array] else { return None };
    let float = |&component: &_| {
        if let Expression::Literal(Literal::F32(value)) = module.global_expressions[component] {
            Some(value)
        } else {
            None
        }
    };
    matches!(module.types[*ty].inner, TypeInner::Array { .. }).then(|| components.iter().map(float).collect())?
}
