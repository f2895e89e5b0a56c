//! From a graph to the steps that a device runs: merged, given formats and given slots.

mod ledger;
mod merge;
mod slots;
mod steps;

pub use ledger::Ledger;

use crate::color::{ColorState, Foreign};
use crate::graph::{Clip, Format, Graph, Output, OutputTag, Traits};
use crate::image::{Layout, Sample, Size};
use crate::shader::Shader;

/// An input, or what a step writes.
#[derive(Clone, Debug)]
pub struct Texture {
    pub name: String,
    pub size: Size,
    pub format: Format,
    /// How its values lie in the CPU's memory.
    pub sample: Sample,
    pub opaque: bool,
    /// The physical texture that holds it. Inputs have none.
    pub slot: Option<usize>,
    /// The last step that reads it. The output has none.
    pub last_reader: Option<usize>,
}

impl Texture {
    /// How many channels differ from pixel to pixel.
    pub fn channels(&self) -> usize {
        self.format.channels().min(if self.opaque { 3 } else { 4 })
    }

    pub fn bytes(&self) -> u64 {
        self.size.area().saturating_mul(self.format.bytes_per_pixel())
    }
}

/// One dispatch or draw.
#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    pub effect: &'static str,
    /// The passes inside it, in order.
    pub merged: Vec<String>,
    /// Indices into [`Plan::textures`].
    pub reads: Vec<usize>,
    pub writes: usize,
    pub shader: Shader,
}

/// Everything that a device does for one frame. Executors and reports read the same plan.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The inputs, then the result of each step. With no steps, the source is the output.
    pub textures: Vec<Texture>,
    pub steps: Vec<Step>,
    pub slots: usize,
    /// What the output is to hold when it is back in memory.
    pub output: Layout,
    pub output_color: ColorState,
    pub output_tag: OutputTag,
    /// What the output's numbers are, if they have no colour space of ours.
    pub output_foreign: Option<Foreign>,
    pub output_traits: Traits,
    pub clips: Vec<Clip>,
    pub warnings: Vec<String>,
    /// What was taken from files that only this plan's inputs called for.
    pub consulted: Vec<String>,
    /// Whether any pass moves or mixes pixels.
    pub filters: bool,
}

impl Plan {
    /// With `merge` off, each pass is a step.
    pub fn new(graph: Graph, output: Output, merge: bool) -> Self {
        let stored = merge::stored_nodes(&graph, output.tex, merge);
        let (mut textures, steps) = steps::build(&graph, &stored, &output);
        let slots = slots::assign(&mut textures, &steps);
        let traits = graph[output.tex];
        let layout = Layout { size: traits.size, channels: if traits.opaque { 3 } else { 4 }, sample: output.sample };
        Self {
            textures,
            steps,
            slots,
            output: layout,
            output_color: output.color,
            output_foreign: graph.foreign(output.tex).cloned(),
            output_tag: output.tag,
            output_traits: traits,
            filters: graph.filters(),
            warnings: graph.warnings,
            consulted: graph.consulted,
            clips: graph.clips,
        }
    }

    pub fn inputs(&self) -> &[Texture] {
        &self.textures[..self.textures.len() - self.steps.len()]
    }
}

/// The cheapest format that loses nothing that the output can show.
fn format_for(traits: &Traits, output: Sample) -> Format {
    let finer_than_half = matches!(output, Sample::U16 | Sample::F32);
    if finer_than_half || traits.needs_float_range { Format::Rgba32Float } else { Format::Rgba16Float }
}
