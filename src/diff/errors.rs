//! The plain differences between two pictures, pixel by pixel.

use crate::Result;
use crate::chain::Chain;
use crate::effects::Recipe;
use crate::graph::{Graph, Reduction, Tex};
use crate::image::Image;
use crate::processor::Processor;
use crate::shader::{Kernel, wgsl};
use crate::source::Frame;

/// So many steps of a tally make the square of the largest difference. Four channels of that still fit a tally.
const STEPS: f64 = (1 << 28) as f64;
/// A conversion may move a value by this share of the pixel's largest, which is therefore no difference.
const ROUNDING: f64 = 2e-6;

#[derive(Default)]
pub struct Errors {
    pub differing_pixels: u64,
    pub largest: f64,
    /// The first pixel with the largest, counted along the rows.
    pub largest_at: Option<usize>,
    pub mean_square: f64,
}

pub fn chain() -> Chain {
    Chain::of_recipe("errors", &["test"], Recipe::new(expand))
}

/// Pictures of one colour space are compared in that, and any others as linear light.
fn expand(graph: &mut Graph, inputs: &[Tex]) -> Tex {
    let is_one_space = graph[inputs[0]].color.space == graph[inputs[1]].color.space;
    let pair =
        [inputs[0], inputs[1]].map(|tex| if is_one_space { graph.premultiplied(tex) } else { graph.linear(tex) });
    let is_exact = pair.iter().all(|&tex| graph[tex].is_as_read && !graph[tex].color.is_encoded());
    let kernel = Kernel::new(wgsl!("measure/differences")).with("rounding", if is_exact { 0.0 } else { ROUNDING });
    let differences = graph.per_pixel(kernel, pair[0]).and(pair[1]).floats(2).add();
    let kernel =
        Kernel::new("fn effect(own: vec4f, pixel: vec2i) { tally(select(-1, 0, own.r > 0.0), own.r, pixel); }");
    let extremes = graph.reduce(kernel, differences, Reduction::figure("extremes", 1));
    let squares = graph.per_pixel(Kernel::new(wgsl!("measure/squares")).with("steps", STEPS), differences);
    squares.value("extremes", extremes).reduce(Reduction::figure("squares", 2));
    inputs[0]
}

impl Errors {
    /// `processor` runs [`chain`]. The pictures must lie over the same window.
    pub fn between(processor: &Processor, reference: &Image, test: &Image) -> Result<Self> {
        let (figures, _) =
            processor.measure(&Frame::from(reference.clone()).with_input("test", test.clone()), false)?;
        let (extremes, squares) = (figures["extremes"][0], &figures["squares"]);
        if extremes.count == 0 {
            return Ok(Self::default());
        }
        // One channel is read as three equal ones.
        let colors = if [reference, test].iter().all(|image| image.header.components == 2) { 2 } else { 3 };
        let samples = reference.size().area() * (colors + u64::from(!reference.opaque || !test.opaque));
        let largest = f64::from(extremes.greatest);
        Ok(Self {
            differing_pixels: extremes.count,
            largest,
            largest_at: Some(squares[1].first as usize),
            mean_square: (squares[0].sum + squares[1].sum) as f64 / STEPS * largest * largest / samples as f64,
        })
    }
}
