//! What a fragment shader receives from the vertex stage.
//!
//! A file's own full-screen vertex stage may orient its uv in any way. Its first three vertices fix each output as a
//! plane over the screen, and both devices draw with those planes.

use std::collections::BTreeMap;

use naga::{Binding, BuiltIn, Interpolation, ScalarKind, ShaderStage};

use super::entry::{self, Member, entry_index, members};
use crate::color::Matrix;
use crate::shader::{Parsed, Shader};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub enum Component {
    /// `[c, a, b]` in c + a·u + b·v, with uv from 0 to 1 and its origin top left.
    Plane([f32; 3]),
    /// The bits that the first vertex gave.
    Flat(u32),
}

#[derive(Debug)]
pub struct Varying {
    pub components: Vec<Component>,
    /// The WGSL type of a component.
    pub scalar: &'static str,
    /// The arguments of its `@interpolate`, which both stages must agree on.
    pub interpolation: String,
}

/// By location.
#[derive(Debug)]
pub struct Varyings(pub BTreeMap<u32, Varying>);

/// What a vertex stage gives, by location.
type Offer = BTreeMap<u32, Vec<Component>>;

impl Varyings {
    /// Exactly the locations that the shader's fragment entry point takes.
    pub fn of(shader: &Shader, parsed: &Parsed) -> Result<Self> {
        let module = &parsed.module;
        let arguments = &module.entry_points[entry_index(shader, module)].function.arguments;
        let wanted = arguments.iter().flat_map(|argument| members(module, argument.ty, argument.binding.as_ref()));
        let wanted: Vec<_> = wanted.filter_map(|member| Some((location(member.binding)?, member))).collect();
        let taken = |offer: Offer| {
            let take = |(location, member): &(u32, Member)| Some((*location, take(member, offer.get(location)?)?));
            wanted.iter().map(take).collect::<Option<_>>().map(Self)
        };
        for stage in (0..module.entry_points.len()).filter(|_| !wanted.is_empty()) {
            if module.entry_points[stage].stage == ShaderStage::Vertex
                && let Some(varyings) = offer_of(shader, parsed, stage)?.and_then(taken)
            {
                return Ok(varyings);
            }
        }
        // With no vertex stage to ask, a lone pair of numbers can only be the uv.
        let uv_location = if let [(location, Member { components: 2, .. })] = wanted[..] { location } else { 0 };
        let uv = [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3], [1.0, 0.0, 0.0]].map(Component::Plane);
        taken(Offer::from([(uv_location, uv.into())])).ok_or_else(|| {
            Error::new("the entry point takes inputs that no full-screen vertex stage gives").hint(
                "take only @builtin(position) and a uv, or name with `vertex` a file whose vertex stage needs only \
                 vertex_index",
            )
        })
    }
}

fn location(binding: &Binding) -> Option<u32> {
    if let Binding::Location { location, .. } = *binding { Some(location) } else { None }
}

fn is_flat(binding: &Binding) -> bool {
    matches!(binding, Binding::Location { interpolation: Some(Interpolation::Flat), .. })
}

/// `None` if what is offered does not fit.
fn take(member: &Member, offered: &[Component]) -> Option<Varying> {
    let Binding::Location { interpolation, sampling, .. } = *member.binding else { return None };
    let components = offered.get(..member.components)?.to_vec();
    let sampling = sampling.map_or(String::new(), |sampling| format!(", {sampling:?}"));
    let scalar = match member.kind {
        ScalarKind::Sint => "i32",
        ScalarKind::Uint => "u32",
        _ => "f32",
    };
    let interpolation = format!("{:?}{sampling}", interpolation?).to_lowercase();
    (is_flat(member.binding) == matches!(components[0], Component::Flat(_))).then_some(Varying {
        components,
        scalar,
        interpolation,
    })
}

/// `None` if the stage needs vertex buffers, or draws no triangle.
fn offer_of(shader: &Shader, parsed: &Parsed, stage: usize) -> Result<Option<Offer>> {
    let result = parsed.module.entry_points[stage].function.result.as_ref().expect("a vertex stage has a position");
    let vertices = (0..3).map(|vertex| entry::vertex(shader, parsed, stage, vertex));
    let Some(vertices) = vertices.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
    let at_corners = |index: usize| [0, 1, 2].map(|vertex| f64::from(f32::from_bits(vertices[vertex][index])));
    let (mut outputs, mut first) = (Vec::new(), 0);
    for member in members(&parsed.module, result.ty, result.binding.as_ref()) {
        outputs.push((member.binding, first..first + member.components));
        first += member.components;
    }
    let position = outputs.iter().find(|(binding, _)| matches!(binding, Binding::BuiltIn(BuiltIn::Position { .. })));
    let [x, y, _, w] = [0, 1, 2, 3].map(|axis| at_corners(position.expect("naga has checked").1.start + axis));
    let to_plane =
        Matrix([0, 1, 2].map(|corner| [1.0, 0.5 + 0.5 * x[corner] / w[corner], 0.5 - 0.5 * y[corner] / w[corner]]))
            .inverse();
    let component = |binding, index: usize| match (to_plane * at_corners(index)).map(|term| term as f32) {
        _ if is_flat(binding) => Some(Component::Flat(vertices[0][index])),
        plane => plane.iter().all(|term| term.is_finite()).then_some(Component::Plane(plane)),
    };
    let located = outputs.into_iter().filter_map(|(binding, places)| Some((location(binding)?, binding, places)));
    Ok(located
        .map(|(location, binding, places)| {
            Some((location, places.map(|index| component(binding, index)).collect::<Option<_>>()?))
        })
        .collect())
}
