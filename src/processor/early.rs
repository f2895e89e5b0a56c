//! What can be done for a frame before it has been decoded, going by its headers and by the frame before.
//!
//! Nothing here reports a fault: reading the frame whole and running it will find that again.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::device::Executable;
use super::{FrameFiles, PlanKey, Processor, Rendered, frame_values};
use crate::chain::Target;
use crate::cpu;
use crate::error::contain;
use crate::graph::InputSpec;
use crate::image::{Feed, Header, Layout};

impl Processor {
    /// Plans and compiles for a frame that is still being decoded.
    pub(crate) fn anticipate(&self, files: &FrameFiles, target: &Target) {
        let executable = files.peek(&self.options.read).and_then(|(layout, header)| {
            self.likely_executable(layout, &header, self.was_opaque.load(Ordering::Relaxed), target)
        });
        executable.filter(|executable| executable.is_for_engine()).inspect(|executable| _ = executable.engine());
    }

    /// Has the CPU engine decode an opaque source as it goes, if it can. `on_start` hears how many pixels there are.
    /// Also gives the source's header.
    pub(crate) fn render_while_decoding(
        &self,
        files: &FrameFiles,
        target: &Target,
        on_start: impl FnOnce(u64),
    ) -> Option<(Rendered, Header)> {
        let needs_whole_source = self.chain.meter().is_some() || self.options.profile || !self.device.is_cpu();
        if needs_whole_source || !self.was_opaque.load(Ordering::Relaxed) {
            return None;
        }
        let (layout, header) = files.peek(&self.options.read)?;
        let feed = Feed::new(layout, &header)?;
        let executable = self.likely_executable(layout, &header, true, target)?;
        if !cpu::takes_feed(&executable.plan, &feed) {
            return None;
        }
        on_start(layout.size.area());
        let executed = contain(|| executable.run(&[], Some(&feed), frame_values(files.number(), None), false));
        let executed = executed.inspect_err(|_| self.was_opaque.store(false, Ordering::Relaxed)).ok()?;
        let source = feed.finish()?;
        let sources = std::slice::from_ref(&source);
        Some((self.finish(executed, &executable.plan, target, sources, header.data_window, None).ok()?, source))
    }

    fn likely_executable(
        &self,
        layout: Layout,
        header: &Header,
        opaque: bool,
        target: &Target,
    ) -> Option<Arc<Executable>> {
        let inputs = vec![InputSpec::new(header, layout.sample, opaque)];
        self.executable(PlanKey { inputs, target: target.clone(), is_for_metering: false }).ok()
    }
}
