//! Layers that a pass finds beside the source by their usual names, such as depth or albedo.

use super::resize::resized;
use crate::graph::{Graph, Tex};
use crate::pixels::Rect;

#[derive(Clone, Debug)]
pub struct Guide {
    /// The parameter that names it.
    pub key: &'static str,
    /// A layer, or one of the chain's `[inputs]`.
    pub given: Option<String>,
    /// What renderers call it, most telling first, in lower case and without spaces or underscores.
    pub usual_names: &'static [&'static str],
}

impl Guide {
    /// There is none if it is given as `none`.
    pub fn new(key: &'static str, given: Option<String>, usual_names: &'static [&'static str]) -> Option<Self> {
        (given.as_deref() != Some("none")).then_some(Self { key, given, usual_names })
    }
}

/// The current pass's guide of this key, if the frame has it, lined up with `picture`.
pub fn found(graph: &mut Graph, key: &str, picture: Tex) -> Option<Tex> {
    let (_, guide) = *graph.guides.iter().find(|(own, _)| *own == key)?;
    let (guide, size) = (graph.linear(guide), graph[picture].size);
    // `resize` leaves only the display window.
    let is_display_window = graph[picture].frame() == Rect::at_origin(size);
    Some(if is_display_window { resized(graph, guide, size) } else { graph.stretched(guide, size) })
}
