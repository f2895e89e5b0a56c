//! The `space` and `output_space` parameters that several effects share.

use super::prelude::*;
use crate::color::{ColorSpace, Foreign};
use crate::diagnostic::Located;
use crate::graph::{Graph, Tex, Traits};
use crate::image::Content;
use crate::params::{Field, Shape, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    /// Linear light, in the primaries that the texture has.
    Linear,
    /// The output's signal.
    Encoded,
    /// The numbers as they are.
    Data,
    Named(ColorSpace),
}

const GENERAL: &[(&str, Space)] = &[("linear", Space::Linear), ("encoded", Space::Encoded), ("data", Space::Data)];

impl Field for Space {
    const SHAPE: Shape = Shape::Choice;

    fn read(given: Option<&Located<Value>>) -> Option<Self> {
        let name = given?.value.as_text()?;
        GENERAL.iter().find(|entry| entry.0 == name).map(|entry| entry.1).or_else(|| name.parse().ok().map(Self::Named))
    }
}

impl Space {
    /// For an effect that works in linear light or on encoded values.
    pub const PLAIN: Param = Choice(|| GENERAL[..2].iter().map(|entry| entry.0).collect())
        .optional()
        .help("Whether it works on linear light or on the output's encoded values.");

    /// Any space, for tables and shaders that were made for a particular one.
    pub const ANY: Kind = Choice(Self::names);

    pub fn names() -> Vec<&'static str> {
        GENERAL.iter().map(|entry| entry.0).chain(ColorSpace::NAMED.iter().map(|entry| entry.0)).collect()
    }

    fn resolve(self, graph: &Graph, tex: Tex) -> Option<ColorSpace> {
        match self {
            Self::Linear => Some(ColorSpace::linear(graph[tex].primaries())),
            Self::Encoded => Some(graph.encoding()),
            Self::Data => None,
            Self::Named(space) => Some(space),
        }
    }

    /// `tex` in this space and premultiplied, or for data just as it is.
    pub fn convert(self, graph: &mut Graph, tex: Tex) -> Tex {
        self.resolve(graph, tex).map_or(tex, |space| graph.convert(tex, space))
    }

    /// Runs `curve` on the surface colour of `tex` in this space.
    pub fn through_curve(self, graph: &mut Graph, tex: Tex, curve: impl FnOnce(&mut Graph, Tex) -> Tex) -> Tex {
        graph.through_curve(tex, self.resolve(graph, tex), curve)
    }

    /// What to note of a result made from `input`, whose `output_space` is `declared`.
    pub fn relabel(declared: Option<Self>, graph: &mut Graph, input: Tex) -> impl FnOnce(&mut Traits) + use<> {
        let space = declared.map_or(graph[input].color.space, |declared| declared.resolve(graph, input));
        if matches!(declared, Some(Self::Named(_))) {
            graph.vouch_for_space();
        }
        // Data stays data, but a table may well lead out of a log encoding.
        let foreign = graph[input].foreign.filter(|_| graph.foreign(input) == Some(&Foreign::Data));
        move |traits| {
            (traits.color.space, traits.foreign, traits.headroom) = (space, foreign, None);
            traits.content = if space.is_some() { Content::Color } else { traits.content };
        }
    }

    pub fn role(self) -> Role {
        match self {
            Self::Encoded => Role::Encoded,
            Self::Named(space) if space != ColorSpace::linear(space.primaries) && !space.transfer.is_hdr() => {
                Role::Encoded
            }
            _ => Role::Plain,
        }
    }
}
