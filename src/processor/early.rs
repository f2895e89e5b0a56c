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

#[cfg(test)]
mod tests {
    use exr::prelude::{self as x, WritableImage, f16};

    use super::*;
    use crate::{Chain, Device, DeviceKind, FileFormat, ImageFile, Options};

    #[test]
    fn decoding_as_needed_gives_what_reading_whole_does() {
        let (folder, target) = (tempfile::tempdir().unwrap(), Target::File(FileFormat::Png));
        let path = folder.path().join("in.exr");
        let lines = |compression| x::Encoding { compression, ..x::Encoding::SMALL_LOSSLESS };
        let tiles = x::Encoding { blocks: x::Blocks::Tiles((16, 8).into()), ..x::Encoding::SMALL_LOSSLESS };
        for (encoding, threads, height, last_alpha) in [
            (lines(x::Compression::ZIP16), 1, 1777, 1.0),
            (lines(x::Compression::ZIP1), 3, 1501, 1.0),
            (lines(x::Compression::PIZ), 2, 1250, 1.0),
            (tiles, 2, 999, 1.0),
            (lines(x::Compression::ZIP16), 2, 999, 0.5),
        ] {
            let pixel = |x::Vec2(x, y): x::Vec2<usize>| {
                let mut random = fastrand::Rng::with_seed((y * 41 + x) as u64);
                let red = if x == 3 && y % 50 == 49 { f32::NAN } else { 3.0 * random.f32() };
                let alpha = if y + 1 == height { last_alpha } else { 1.0 };
                <(f16, f16, f16, f16)>::from([red, random.f32(), random.f32(), alpha].map(f16::from_f32))
            };
            let image = x::Image::from_encoded_channels((41, height), encoding, x::SpecificChannels::rgba(pixel));
            image.write().to_file(&path).unwrap();
            let chain = Chain::parse("pass = [{ effect = 'fxaa' }]", &[]).unwrap();
            let processor = Processor::new(chain, Device::start(DeviceKind::Cpu, None), Options::default());
            let files = FrameFiles::open(&processor.chain, ImageFile::open(&path).unwrap(), None).unwrap();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let early = pool.install(|| processor.render_while_decoding(&files, &target, drop));
            assert_eq!(early.is_some(), last_alpha == 1.0);
            let Some((early, source)) = early else { continue };

            let frame = processor.read(&path).unwrap();
            let whole = processor.run(&frame, FileFormat::Png).unwrap();
            assert!(early.image.pixels.bytes() == whole.image.pixels.bytes(), "{encoding:?}");
            assert_eq!((source.survey.repaired, &source.survey), (height as u64 / 50, &frame.images[0].header.survey));
            assert_eq!((early.warnings, source.omits_alpha), (whole.warnings, true));
        }
    }
}
