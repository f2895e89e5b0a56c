//! The layers of a convolutional network, as nodes.

use super::builder::{Draft, Graph};
use super::format::Format;
use super::node::{Convolution, Tex, Weights, Work};
use crate::pixels::Size;
use crate::shader::ANYWHERE;

/// The most textures that a network reads.
pub const MAX_NETWORK_TEXTURES: usize = 3;

impl Graph {
    /// Starts a layer that gives features of `size`, or of half that if it pools. Its channels are those of `reads`, one
    /// after another: at most two earlier layers, or one and then the network's textures, which are zero past their
    /// edges. The layer that a kernel reads must have at most three outputs.
    pub fn convolve(&mut self, convolution: Convolution, reads: &[Tex], size: Size) -> Draft<'_> {
        for read in reads {
            let node = &mut self.nodes[read.0];
            if !node.is_convolution() {
                node.format = Some(Format::Rgba16Float);
            }
        }
        let Weights { inputs, outputs, .. } = *convolution.weights;
        debug_assert_eq!(inputs, reads.iter().map(|&read| self[read].channels()).sum::<usize>());
        let size = if convolution.pools { size.halved() } else { size };
        let draft = self.draft(Work::Convolve(convolution), reads[0]).stage("network");
        let draft = reads.iter().fold(draft, |draft, &read| draft.around("", read, ANYWHERE));
        draft.bounded().traits(|traits| (traits.size, traits.components, traits.opaque) = (size, outputs, true))
    }
}
