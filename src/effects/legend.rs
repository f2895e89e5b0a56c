//! A labelled scale along the bottom of a picture whose colours stand for numbers.

use std::sync::Arc;

use super::burn_in::Style;
use super::caption::{Caption, Template};
use super::prelude::*;
use crate::graph::{Graph, Tex};
use crate::lettering::Font;
use crate::pixels::Size;

const STYLE: Style = Style { lines: 1, size: 0.028, down: 1.0, color: [1.0; 3], backing: 0.9 };
/// The height of the scale, in lines.
const HEIGHT: f32 = 2.5;

/// The caption of a pass that shows a legend. Each label stands in the middle of an equal part of it.
pub fn caption(labels: impl Iterator<Item = String>) -> Arc<Caption> {
    let template = Template::parse(&labels.collect::<Vec<_>>().join("\t")).expect("the labels have no braces");
    Arc::new(Caption { template, font: Font::built_in(), across: 0.5 })
}

/// `values` with room for a legend added below.
pub fn with_room(graph: &mut Graph, values: Tex) -> Tex {
    let Size { width, height } = graph[values].frame().size;
    let mut taller = (height..).map(|padded| Size::new(width, padded));
    let size = taller.find(|size| (size.height - height) as f32 >= HEIGHT * STYLE.line_height(*size));
    graph.placed(values, [0, 0], size.expect("a legend is a small share of a picture"), [0.0; 3])
}

/// Puts a ramp of numbers along the bottom of `values`, has `colour` colour them all, and adds the labels. The ramp runs
/// over `range`, or with `is_in_stops` over 2 to those powers.
pub fn shown(
    graph: &mut Graph,
    values: Tex,
    range: [f64; 2],
    is_in_stops: bool,
    colour: impl FnOnce(&mut Graph, Tex) -> Tex,
) -> Tex {
    let frame = graph[values].frame();
    let kernel = Kernel::new(wgsl!("effects/legend"))
        .with("corner", [frame.x as f64, frame.bottom() as f64 - f64::from(HEIGHT * STYLE.line_height(frame.size))])
        .with("width", frame.size.width as f64)
        .with("range", range)
        .with("is_in_stops", is_in_stops);
    let ramped = graph.per_pixel(kernel, values).stage("legend").add();
    let coloured = colour(graph, ramped);
    STYLE.onto(graph, coloured)
}
