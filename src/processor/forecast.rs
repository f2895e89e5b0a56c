//! What a frame will take, going by its headers alone.

use std::sync::Arc;

use super::run::Processor;
use crate::Result;
use crate::chain::Sink;
use crate::formats::Writing;
use crate::image::Header;
use crate::memory::Need;
use crate::pixels::Layout;
use crate::plan::Plan;
use crate::source::Frame;

pub struct Forecast {
    pub inputs: Vec<Header>,
    /// The plan for the frame if its alpha is as guessed.
    pub plan: Arc<Plan>,
    /// The memory for reading, running and writing it, opaque or not.
    pub need: Need,
}

impl Processor {
    pub(crate) fn forecast(&self, frame: &Frame, sinks: &[Sink]) -> Result<Forecast> {
        let sources = self.sources(frame, sinks)?;
        let executable = self.executable(&sources.wiring())?;
        let (plan, inputs) =
            (executable.plan.clone(), sources.each().map(|(_, header, _)| header.clone()).collect::<Vec<_>>());
        let may_have_alpha = inputs.iter().any(|input| input.declares_alpha || input.provenance.is_none());
        let layout = |texture: usize| {
            let layout = plan.textures[texture].layout;
            Layout { channels: layout.channels + usize::from(may_have_alpha && layout.channels == 3), ..layout }
        };
        let results = plan
            .results()
            .map(|texture| Need::shared(layout(texture).bytes()))
            .fold(Need::default(), |sum, need| sum + need);
        let writing = plan.deliveries.iter().map(|(delivery, texture)| {
            let sink = &sinks[delivery.sink];
            Writing::need(layout(*texture), sink.format(), &inputs[delivery.source], &sink.encode)
        });
        let (held, decoding) = sources.need();
        // Alpha is a fourth channel in every texture.
        let running =
            executable.need().scaled(if may_have_alpha { 4.0 / 3.0 } else { 1.0 }) + Need { shared: 0, ..decoding };
        let need = held + decoding.max(results + writing.fold(running, Need::max));
        Ok(Forecast { inputs, plan, need })
    }
}
