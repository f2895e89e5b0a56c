//! A plan, and what it is made of.

use super::network::Network;
use crate::graph::{Delivery, Drawing, Format, MeterId, Purpose, Reduction};
use crate::pixels::{Layout, Size};
use crate::shader::Shader;

/// An input, or what a step writes.
#[derive(Clone, Debug)]
pub struct Texture {
    pub name: String,
    pub format: Format,
    /// How its values lie in the CPU's memory.
    pub layout: Layout,
    /// The physical texture that holds it. Inputs have none.
    pub slot: Option<usize>,
    /// The last step that reads it. A texture that goes to a sink has none, since it lives to the end.
    pub last_reader: Option<usize>,
}

impl Texture {
    pub fn size(&self) -> Size {
        self.layout.size
    }

    /// How many channels a shader finds in it.
    pub fn channels(&self) -> usize {
        self.format.channels().min(self.layout.channels)
    }

    pub fn bytes(&self) -> u64 {
        // An engine would hold a network's features in an array of textures.
        self.size().area().saturating_mul(self.format.bytes_per_pixel() * self.layout.channels.div_ceil(4) as u64)
    }
}

/// What a device runs for a step.
#[derive(Clone, Debug)]
pub enum Workload {
    Shader(Shader),
    Network(Network),
    /// Nothing, in a plan that is only billed.
    Billed,
}

/// One dispatch or draw, or one network.
#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    pub effect: &'static str,
    /// The passes inside it, in order.
    pub merged: Vec<String>,
    /// Indices into [`Plan::textures`].
    pub reads: Vec<usize>,
    /// `None` if it only feeds a reduction.
    pub writes: Option<usize>,
    /// The reductions whose values it uses, as indices into [`Plan::reductions`].
    pub uses: Vec<usize>,
    /// The reduction that it feeds last.
    pub measures: Option<usize>,
    /// The texture that it blends onto, in a plan for an engine.
    pub onto: Option<usize>,
    pub size: Size,
    pub work: Workload,
}

impl Step {
    pub fn shader(&self) -> Option<&Shader> {
        if let Workload::Shader(shader) = &self.work { Some(shader) } else { None }
    }

    pub fn network(&self) -> Option<&Network> {
        if let Workload::Network(network) = &self.work { Some(network) } else { None }
    }

    /// The reductions that it feeds.
    pub fn tallies(&self) -> &[usize] {
        self.shader().map_or(&[], |shader| &shader.tallies)
    }
}

/// Everything that a device does for one frame. Executors and reports read the same plan.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The inputs, then the result of each step that has one.
    pub textures: Vec<Texture>,
    pub input_count: usize,
    /// What the last of the inputs are.
    pub drawings: Vec<Drawing>,
    pub steps: Vec<Step>,
    pub slots: usize,
    pub reductions: Vec<Reduction>,
    /// Each with the texture that it gets, which may be an input.
    pub deliveries: Vec<(Delivery, usize)>,
    /// What was taken from files that only this plan's inputs called for.
    pub consulted: Vec<String>,
}

impl Plan {
    pub fn inputs(&self) -> &[Texture] {
        &self.textures[..self.input_count]
    }

    pub fn is_delivered(&self, texture: usize) -> bool {
        self.deliveries.iter().any(|(_, own)| *own == texture)
    }

    /// The textures that steps make for sinks.
    pub fn results(&self) -> impl Iterator<Item = usize> {
        (self.input_count..self.textures.len()).filter(|&texture| self.is_delivered(texture))
    }

    /// The reductions that the host wants for their own sake.
    pub fn figures(&self) -> Vec<usize> {
        (0..self.reductions.len()).filter(|&reduction| self.reductions[reduction].is_figure()).collect()
    }

    /// The meters, in the order in which they run.
    pub fn meters(&self) -> impl Iterator<Item = (usize, &MeterId)> {
        self.reductions.iter().enumerate().filter_map(|(index, reduction)| match &reduction.purpose {
            Purpose::Meter(id) => Some((index, id)),
            _ => None,
        })
    }

    /// For each step, whether it is needed for these textures and reductions. None is needed for the value of a
    /// reduction that `is_known`.
    pub fn steps_for(&self, textures: &[usize], reductions: &[usize], is_known: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut textures = textures.to_vec();
        let (mut reductions, mut needed) = (reductions.to_vec(), vec![false; self.steps.len()]);
        for (index, step) in self.steps.iter().enumerate().rev() {
            needed[index] = step.writes.is_some_and(|texture| textures.contains(&texture))
                || step.tallies().iter().any(|reduction| reductions.contains(reduction));
            if needed[index] {
                textures.extend(&step.reads);
                reductions.extend(step.uses.iter().filter(|&&reduction| !is_known(reduction)));
            }
        }
        needed
    }
}
