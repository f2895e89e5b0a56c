//! What a fragment shader receives from the vertex stage.
//!
//! A file's own full-screen vertex stage may orient its uv in any way. Its first three vertices fix each output as a
//! plane over the screen, and both devices draw with those planes.

use std::collections::BTreeMap;

use naga::{Binding, BuiltIn, ShaderStage};

use super::entry::{self, entry_index, members};
use crate::shader::{Parsed, Shader};
use crate::{Error, Result};

/// Each component as `[c, a, b]` in c + a·u + b·v, with uv from 0 to 1 and its origin top left.
type Planes = Vec<[f32; 3]>;

#[derive(Debug)]
pub struct Varying {
    pub planes: Planes,
    /// The arguments of its `@interpolate`, which both stages must agree on.
    pub interpolation: String,
}

/// By location.
#[derive(Debug)]
pub struct Varyings(pub BTreeMap<u32, Varying>);

impl Varyings {
    /// The planes of exactly the locations that the shader's fragment entry point takes.
    pub fn of(shader: &Shader, parsed: &Parsed) -> Result<Self> {
        let module = &parsed.module;
        let fragment = &module.entry_points[entry_index(shader, module)].function;
        let mut wanted = Vec::new();
        for (binding, components) in
            fragment.arguments.iter().flat_map(|argument| members(module, argument.ty, argument.binding.as_ref()))
        {
            if let Binding::Location { location, interpolation: Some(interpolation), sampling, .. } = *binding {
                if interpolation == naga::Interpolation::Flat {
                    return Err(Error::new(format!("the flat input at location {location} is not supported"))
                        .hint("pass the value as a uniform"));
                }
                let sampling = sampling.map_or(String::new(), |sampling| format!(", {sampling:?}"));
                wanted.push((location, components, format!("{interpolation:?}{sampling}").to_lowercase()));
            }
        }
        let vertex_stages =
            (0..module.entry_points.len()).filter(|&index| module.entry_points[index].stage == ShaderStage::Vertex);
        let plain = BTreeMap::from([(0, vec![[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3], [1.0, 0.0, 0.0]])]);
        let offers = vertex_stages.filter_map(|stage| Self::from_vertex_stage(shader, parsed, stage)).chain([plain]);
        let taken = |offer: BTreeMap<u32, Planes>| {
            let take = |(location, components, interpolation): &(u32, usize, String)| {
                Some((
                    *location,
                    Varying {
                        planes: offer.get(location)?.get(..*components)?.to_vec(),
                        interpolation: interpolation.clone(),
                    },
                ))
            };
            wanted.iter().map(take).collect()
        };
        offers.into_iter().find_map(taken).map(Self).ok_or_else(|| {
            Error::new("the entry point takes inputs that no full-screen vertex stage gives").hint(
                "take only @builtin(position) and a uv at @location(0), or add a vertex stage that needs only \
                 vertex_index",
            )
        })
    }

    fn from_vertex_stage(shader: &Shader, parsed: &Parsed, stage: usize) -> Option<BTreeMap<u32, Planes>> {
        let result = parsed.module.entry_points[stage].function.result.as_ref()?;
        let mut corners = [[0.0; 2]; 3];
        let mut outputs: BTreeMap<u32, Planes> = BTreeMap::new();
        for (vertex, corner) in corners.iter_mut().enumerate() {
            let values = entry::vertex(shader, parsed, stage, vertex as u32)?;
            let mut rest = &values[..];
            for (binding, components) in members(&parsed.module, result.ty, result.binding.as_ref()) {
                match (binding, rest.split_off(..components)?) {
                    (Binding::BuiltIn(BuiltIn::Position { .. }), &[x, y, _, w]) => {
                        *corner = [0.5 + 0.5 * x / w, 0.5 - 0.5 * y / w]
                    }
                    (Binding::Location { location, .. }, values) => {
                        let output = outputs.entry(*location).or_insert_with(|| vec![[0.0; 3]; components]);
                        output.iter_mut().zip(values).for_each(|(at_corners, value)| at_corners[vertex] = *value);
                    }
                    _ => {}
                }
            }
        }
        let to_plane = crate::color::Matrix(corners.map(|[u, v]| [1.0, u.into(), v.into()])).inverse();
        for values in outputs.values_mut().flatten() {
            *values = (to_plane * values.map(f64::from)).map(|coefficient| coefficient as f32);
        }
        outputs.values().flatten().flatten().all(|coefficient| coefficient.is_finite()).then_some(outputs)
    }
}
