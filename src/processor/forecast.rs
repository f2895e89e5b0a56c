//! What a frame will take, going by its headers alone.

use std::sync::Arc;

use super::frame::canvas_windows;
use super::{FrameFiles, PlanKey, Processor};
use crate::Result;
use crate::chain::Target;
use crate::graph::InputSpec;
use crate::image::{Coverage, FileFormat, Header, Layout, Outline, Rect, Sample, Writer};
use crate::memory::Need;
use crate::plan::Plan;

pub struct Forecast {
    pub sources: Vec<Header>,
    /// The plan for the frame if it turns out to be opaque.
    pub plan: Arc<Plan>,
    /// The memory for reading, running and writing it, opaque or not.
    pub need: Need,
}

impl Processor {
    pub(crate) fn forecast(&self, files: &FrameFiles, target: &Target) -> Result<Forecast> {
        let outlines = files.outlines(&self.chain, &self.options.read)?;
        let sources: Vec<Header> = outlines.iter().map(|outline| outline.header.clone()).collect();
        let (format, settings) = self.chain.encoding(target);
        let windows = canvas_windows(&sources, &self.chain, format == FileFormat::Exr, self.options.read.max_pixels)?;
        let spec = |(Outline { layout, header, .. }, &data_window): (&Outline, &Rect)| {
            InputSpec::new(&Header { data_window, ..header.clone() }, layout.sample, Coverage::Opaque)
        };
        let inputs = outlines.iter().zip(&windows).map(spec).collect();
        let executable = self.executable(PlanKey { inputs, target: target.clone(), is_for_metering: false })?;
        let plan = executable.plan.clone();

        let is_cut = sources[0].data_window != sources[0].display_window;
        let held = |(Outline { layout, header, .. }, window): (&Outline, &Rect)| {
            let canvas =
                if *window == header.data_window { 0 } else { Layout { size: window.size, ..*layout }.bytes() };
            Need::shared(layout.bytes()) + Need::shared(canvas)
        };
        let held = outlines.iter().zip(&windows).map(held).fold(Need::default(), |sum, need| sum + need);
        let decoding = outlines.iter().map(|outline| outline.decoding).fold(Need::default(), Need::max);

        let may_have_alpha = outlines.iter().any(|outline| outline.layout.channels == 4);
        let output = Layout { channels: plan.output.channels.max(3 + usize::from(may_have_alpha)), ..plan.output };
        let results = u64::from(!plan.steps.is_empty()) + u64::from(is_cut);
        // Alpha is a fourth channel in every texture.
        let running = executable.need().scaled(if may_have_alpha { 4.0 / 3.0 } else { 1.0 });
        // Metering may first render the texture that it looks at, as floats.
        let metering = self
            .chain
            .meter()
            .map_or(0, |_| Layout { size: windows[0].size, channels: 4, sample: Sample::F32 }.bytes());
        let running = running + Need { shared: metering, per_thread: decoding.per_thread };
        let writing = Writer::need(output, format, &sources[0], &settings);
        let made = Need::shared(output.bytes().saturating_mul(results)) + running.max(writing);
        Ok(Forecast { need: held + decoding.max(made), sources, plan })
    }
}
