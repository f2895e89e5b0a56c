//! What can be done for a frame before it has been decoded, going by its headers and by the frame before.
//!
//! Nothing here reports a fault: reading the frame whole and running it will find that again.

use std::sync::{Arc, MutexGuard, PoisonError};

use super::device::Executable;
use super::{FrameFiles, PlanKey, Processor, Rendered, frame_values};
use crate::chain::Target;
use crate::cpu;
use crate::error::contain;
use crate::graph::InputSpec;
use crate::image::{Coverage, Feed, Header, Layout};

impl Processor {
    pub(super) fn last_coverage(&self) -> MutexGuard<'_, Option<Coverage>> {
        self.last_coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Plans and compiles for a frame that is still being decoded, and is most likely opaque.
    pub(crate) fn anticipate(&self, files: &FrameFiles, target: &Target) {
        let peeked = files.peek(&self.chain, &self.options.read);
        let executable =
            peeked.and_then(|(layout, header)| self.likely_executable(layout, &header, Coverage::Opaque, target));
        executable.filter(|executable| executable.is_for_engine()).inspect(|executable| _ = executable.engine());
    }

    /// Has the CPU engine decode the source as it goes, and also gives the source's header. `None` if that cannot be
    /// done, or if the guess at what its alpha holds, which the plan needs, turns out wrong.
    pub(crate) fn render_while_decoding(&self, files: &FrameFiles, target: &Target) -> Option<(Rendered, Header)> {
        if self.chain.meter().is_some() || self.options.profile || !self.device.is_cpu() {
            return None;
        }
        let (layout, header) = files.peek(&self.chain, &self.options.read)?;
        let mut feed = Feed::new(layout, &header)?;
        let fed = |coverage: Coverage, feed: &Feed| {
            let executable = self.likely_executable(layout, &header, coverage, target);
            executable.filter(|executable| cpu::takes_feed(&executable.plan, feed))
        };
        let (mut executable, last_coverage) = (fed(Coverage::Opaque, &feed)?, *self.last_coverage());
        let coverage = match header.declares_alpha {
            true => last_coverage.or_else(|| contain(|| feed.guess_coverage()).ok())?,
            false => Coverage::Opaque,
        };
        if coverage != Coverage::Opaque {
            feed.keep_alpha();
            executable = fed(coverage, &feed).filter(|_| coverage != Coverage::Unused)?;
        }
        let executed = contain(|| executable.run(&[], Some(&feed), frame_values(files.number(), None), false)).ok()?;
        let source = feed.finish().filter(|source| source.coverage == coverage)?;
        *self.last_coverage() = Some(coverage);
        let sources = std::slice::from_ref(&source);
        Some((self.finish(executed, &executable.plan, target, sources, header.data_window, None).ok()?, source))
    }

    fn likely_executable(
        &self,
        layout: Layout,
        header: &Header,
        coverage: Coverage,
        target: &Target,
    ) -> Option<Arc<Executable>> {
        let inputs = vec![InputSpec::new(header, layout.sample, coverage)];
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
        // The last two are taken for the opposite of what they are.
        for (encoding, threads, height, (odd_row, odd_alpha), is_fed) in [
            (lines(x::Compression::ZIP16), 1, 1777, (0, 1.0), true),
            (lines(x::Compression::ZIP1), 3, 1901, (0, 1.0), true),
            (lines(x::Compression::PIZ), 2, 1750, (0, 1.0), true),
            (tiles, 2, 1199, (0, 1.0), true),
            (lines(x::Compression::ZIP16), 2, 1399, (1398, 0.5), true),
            (lines(x::Compression::ZIP16), 2, 1399, (100, 0.5), false),
            (lines(x::Compression::ZIP16), 1, 1399, (0, f32::INFINITY), false),
        ] {
            let pixel = |x::Vec2(x, y): x::Vec2<usize>| {
                let mut random = fastrand::Rng::with_seed((y * 41 + x) as u64);
                let red = if x == 3 && y % 50 == 49 { f32::NAN } else { 3.0 * random.f32() };
                let alpha = if y == odd_row { odd_alpha } else { 1.0 };
                <(f16, f16, f16, f16)>::from([red, random.f32(), random.f32(), alpha].map(f16::from_f32))
            };
            let image = x::Image::from_encoded_channels((41, height), encoding, x::SpecificChannels::rgba(pixel));
            image.write().to_file(&path).unwrap();
            let chain = Chain::parse("pass = [{ effect = 'fxaa' }]", &[]).unwrap();
            let processor = Processor::new(chain, Device::start(DeviceKind::Cpu, None), Options::default());
            let files = FrameFiles::open(&processor.chain, ImageFile::open(&path).unwrap(), None).unwrap();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let early = pool.install(|| processor.render_while_decoding(&files, &target));
            assert_eq!(early.is_some(), is_fed);
            let Some((early, source)) = early else { continue };

            let frame = processor.read(&path).unwrap();
            let whole = processor.run(&frame, FileFormat::Png).unwrap();
            assert!(early.image.pixels.bytes() == whole.image.pixels.bytes(), "{encoding:?}");
            assert_eq!((source.survey.repaired, &source.survey), (height as u64 / 50, &frame.images[0].header.survey));
            assert_eq!((early.warnings, source.declares_alpha), (whole.warnings, true));
        }
    }
}
