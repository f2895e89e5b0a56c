//! Types as flat lists of scalars.

use naga::{ArraySize, Module, Scalar, ScalarKind, TypeInner};

use super::refusals::{too_large, unsupported};
use crate::Result;

/// The most scalars in one value, or in all variables together.
pub const MAX_SCALARS: usize = 1 << 16;

pub fn checked(scalar: Scalar) -> Result<ScalarKind> {
    match scalar {
        Scalar { kind: ScalarKind::Bool, .. } | Scalar { width: 4, .. } => Ok(scalar.kind),
        Scalar { width, .. } => Err(unsupported(format_args!("{}-bit numbers", 8 * width))),
    }
}

pub fn scalar_count(module: &Module, ty: &TypeInner) -> Result<usize> {
    let count = match *ty {
        TypeInner::Scalar(scalar) => checked(scalar).map(|_| 1)?,
        TypeInner::Struct { ref members, .. } => {
            let mut count = 0;
            for member in members {
                count += scalar_count(module, &module.types[member.ty].inner)?;
                if count > MAX_SCALARS {
                    break;
                }
            }
            count
        }
        _ => elements(module, ty).map(|(count, stride)| count * stride)?,
    };
    if count > MAX_SCALARS { Err(too_large()) } else { Ok(count) }
}

/// How many elements a vector, matrix or array has, and how many scalars are in each.
pub fn elements(module: &Module, ty: &TypeInner) -> Result<(usize, usize)> {
    match *ty {
        TypeInner::Vector { size, scalar } | TypeInner::ValuePointer { size: Some(size), scalar, .. } => {
            checked(scalar).map(|_| (size as usize, 1))
        }
        TypeInner::Matrix { columns, rows, scalar } => checked(scalar).map(|_| (columns as usize, rows as usize)),
        TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
            Ok((count.get() as usize, scalar_count(module, &module.types[base].inner)?))
        }
        TypeInner::Array { .. } => Err(unsupported("arrays without a fixed size")),
        TypeInner::Pointer { base, .. } => elements(module, &module.types[base].inner),
        TypeInner::Atomic(_) => Err(unsupported("atomics")),
        _ => Err(unsupported(format_args!("values of the type {ty:?}"))),
    }
}

/// The scalars that member or element `index` takes up in a value of type `ty`, or in what it points to.
pub fn part(module: &Module, ty: &TypeInner, index: usize) -> Result<std::ops::Range<usize>> {
    match ty {
        TypeInner::Pointer { base, .. } => part(module, &module.types[*base].inner, index),
        TypeInner::Struct { members, .. } => members[..=index].iter().try_fold(0..0, |before, member| {
            Ok(before.end..before.end + scalar_count(module, &module.types[member.ty].inner)?)
        }),
        _ => elements(module, ty).map(|(_, stride)| index * stride..(index + 1) * stride),
    }
}

/// The word of a buffer at which each scalar of a value lies, if the value starts at word `start`.
pub fn words(module: &Module, ty: &TypeInner, start: usize) -> Vec<usize> {
    match *ty {
        TypeInner::Vector { size, .. } => (start..start + size as usize).collect(),
        TypeInner::Matrix { columns, rows, .. } => {
            let stride = (rows as usize).next_power_of_two();
            (0..columns as usize)
                .flat_map(|column| (0..rows as usize).map(move |row| start + column * stride + row))
                .collect()
        }
        TypeInner::Array { base, size: ArraySize::Constant(count), stride } => (0..count.get())
            .flat_map(|index| words(module, &module.types[base].inner, start + (index * stride / 4) as usize))
            .collect(),
        TypeInner::Struct { ref members, .. } => members
            .iter()
            .flat_map(|member| words(module, &module.types[member.ty].inner, start + member.offset as usize / 4))
            .collect(),
        _ => vec![start],
    }
}
