//! Compares two pictures in memory.

use std::path::Path;

use super::difference::Difference;
use super::errors::{self, Errors};
use super::flip::{ErrorMap, Flip, Subject};
use super::heat_map;
use crate::chain::Chain;
use crate::image::{Content, Coverage, FileFormat, Header, Image};
use crate::pixels::{Pool, Rect};
use crate::processor::{Device, Options, Processor};
use crate::{Error, Result, text};

/// Compares pictures on a device, and keeps what it has compiled. Any threads may share one.
pub struct Comparer {
    errors: Processor,
    flip: Flip,
    heat_map: Processor,
    conversion: Processor,
    pub(super) pool: Pool,
}

impl Comparer {
    /// Nothing is compiled until two pictures differ.
    pub fn new(device: &Device) -> Self {
        Self::for_pairs(device, 1)
    }

    pub(super) fn for_pairs(device: &Device, pairs: usize) -> Self {
        let (pool, mut options) = (Pool::default(), Options::default());
        // The limit on pixels is that of reading.
        options.read.max_pixels = u64::MAX;
        let processor = |chain| Processor::new(chain, device.clone(), options.clone()).with_pool(&pool);
        Self {
            errors: processor(errors::chain()),
            flip: Flip::new(processor, pairs),
            heat_map: processor(heat_map::chain()),
            conversion: processor(Chain::conversion(&[]).expect("it has no overrides")),
            pool,
        }
    }

    /// Also gives each pixel's FLIP, as an image of one channel. It fails if the sizes differ.
    pub fn compare(&self, reference: &Image, test: &Image) -> Result<(Difference, Image)> {
        let mut difference = Difference::none(reference.header.layer.clone());
        difference.faults = faults(&reference.header, &test.header);
        let repaired = reference.header.survey.repaired.abs_diff(test.header.survey.repaired);
        let ([reference, test], window) = lined_up(reference, test)?;
        let errors = match is_copy(&reference, &test) {
            true => Errors::default(),
            false => Errors::between(&self.errors, &reference, &test)?,
        };
        difference.differing_pixels = errors.differing_pixels.max(repaired);
        let mut map = ErrorMap::zero(&reference)?;
        let Some(index) = errors.largest_at else { return Ok((difference, map.image)) };
        let width = window.size.width;
        difference.max_error_at = Some([window.x + (index % width) as i64, window.y + (index / width) as i64]);
        (difference.max_error, difference.psnr) = (errors.largest, Some(-10.0 * errors.mean_square.log10()));
        difference.flip = None;
        if reference.header.content == Content::Color {
            let is_hdr = reference.header.color.space.is_some_and(|space| space.transfer.is_hdr());
            let is_scene =
                is_hdr || !reference.header.color.is_encoded() && reference.pixels.layout().sample.is_float();
            map = self.flip.between(&reference, &test, if is_scene { Subject::Scene } else { Subject::Display })?;
            difference.flip = Some(map.mean);
            if !reference.opaque || !test.opaque {
                difference.alpha_flip = Some(self.flip.between(&reference, &test, Subject::Alpha)?.mean);
            }
        }
        Ok((difference, map.image))
    }

    /// Writes the image from [`Self::compare`] in colours, above a legend. EXR, HDR and PFM get the plain numbers.
    pub fn save_heat_map(&self, errors: Image, path: impl AsRef<Path>) -> Result<()> {
        let format = FileFormat::for_path(path.as_ref())?;
        let is_float = matches!(format, FileFormat::Exr | FileFormat::Hdr | FileFormat::Pfm);
        if is_float { &self.conversion } else { &self.heat_map }.run(&errors.into(), format)?.save(path)
    }
}

/// What reading has hidden from the figures.
fn faults(reference: &Header, test: &Header) -> Vec<String> {
    let bad = |Header { survey, .. }: &Header| (survey.repaired, survey.meaningless, survey.repaired_at.clone());
    let bad_pixels = (bad(reference) != bad(test)).then(|| {
        let [ours, theirs] = [reference, test].map(|header| text::count(header.survey.repaired as usize, "pixel"));
        format!("NaN or infinity differs: the reference has it in {ours}, and the test in {theirs}")
    });
    let is_one_unused = (reference.coverage == Coverage::Unused) != (test.coverage == Coverage::Unused);
    bad_pixels.into_iter().chain(is_one_unused.then(|| "only one has an alpha of 0 everywhere".into())).collect()
}

/// Both pictures over one window at the origin, and where that lies in the reference. Pixels outside the display window
/// count only if both formats can hold them.
fn lined_up(reference: &Image, test: &Image) -> Result<([Image; 2], Rect)> {
    let [ours, theirs] = [reference, test].map(|image| image.header.display_window);
    if ours.size != theirs.size {
        return Err(
            Error::new(format!("the sizes differ: {} and {}", ours.size, theirs.size)).hint("render both at one size")
        );
    }
    let stored = [reference, test].map(|Image { header, .. }| header.data_window.relative_to(header.display_window));
    let shown = Rect::at_origin(ours.size);
    let holds_overscan = reference.header.layer.is_some() && test.header.layer.is_some();
    let window = if holds_overscan { stored.into_iter().fold(shown, Rect::union) } else { shown };
    let placed = |display: Rect| Rect { x: display.x + window.x, y: display.y + window.y, ..window };
    let moved = |image: &Image| {
        let (mut moved, whole) = (image.rewindowed(placed(image.header.display_window))?, Rect::at_origin(window.size));
        (moved.header.data_window, moved.header.display_window, moved.header.wraps) = (whole, whole, false);
        moved.header.coverage = if moved.opaque { Coverage::Opaque } else { Coverage::Matte };
        Ok::<_, Error>(moved)
    };
    Ok(([moved(reference)?, moved(test)?], placed(ours)))
}

fn is_copy(reference: &Image, test: &Image) -> bool {
    let meaning = |Image { header, pixels, .. }: &Image| (header.space_name(), header.color.straight, pixels.layout());
    meaning(reference) == meaning(test) && reference.pixels.bytes() == test.pixels.bytes()
}
