//! Adds up how much of each pixel some IDs cover.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use exr::meta::attribute::SampleType;

use super::{manifest, names};
use crate::color::{ColorState, Foreign};
use crate::formats::codec::Outline;
use crate::formats::exr::bands::{Bands, Scratch};
use crate::formats::exr::container::Container;
use crate::formats::exr::layers::{self, Channel};
use crate::formats::options::ReadOptions;
use crate::formats::source::Source;
use crate::image::{Content, Header, Provenance, for_each_band};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels, Sample};
use crate::{Error, Result};

/// Where in an EXR a matte comes from.
pub struct Matte {
    pub container: Arc<Container>,
    pub max_pixels: u64,
    ranks: Vec<[Channel; 2]>,
    /// In order.
    ids: Vec<u32>,
}

impl Matte {
    pub fn of(header: &Header) -> Option<&Self> {
        header.provenance.as_ref()?.place.downcast_ref()
    }

    fn parts(&self) -> Vec<usize> {
        let mut parts: Vec<usize> = self.ranks.as_flattened().iter().map(|channel| channel.part).collect();
        parts.sort_unstable();
        parts.dedup();
        parts
    }
}

pub fn matte_outline(source: &Arc<Source>, path: &Path, names: &[String], options: &ReadOptions) -> Result<Outline> {
    let container = Container::open(source)?;
    let all = manifest::all(&container, &layers::of(&container), path);
    let (cryptomatte, ids) = names::choose(all, options.layer.as_deref(), names)?;
    let first = &container.parts[cryptomatte.ranks[0][0].part];
    let stored = |channel: &Channel| container.parts[channel.part].channels()[channel.index].sample_type;
    let is_sound = |[id, share]: &[Channel; 2]| {
        id.part == share.part
            && container.parts[id.part].data_window() == first.data_window()
            && [id, share].map(stored) == [SampleType::F32; 2]
    };
    if !cryptomatte.ranks.iter().all(is_sound) {
        return Err(Error::new(format!(
            "the Cryptomatte `{}` is not stored as 32-bit floats in one window",
            cryptomatte.name
        ))
        .hint("use the renderer's own file, since halves lose the IDs"));
    }
    let layout =
        Layout { size: first.data_window().size.within(options.max_pixels)?, channels: 1, sample: Sample::F32 };
    let header = Header {
        data_window: first.data_window(),
        display_window: first.display_window(),
        content: Content::Mask,
        components: 1,
        foreign: Some(Foreign::Data),
        layer: Some(cryptomatte.name),
        matte_digest: Some(xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(&ids))),
        ..Header::new(layout.size, ColorState::DATA)
    };
    let decoding = Need { shared: 0, per_thread: first.scratch_bytes() };
    let matte = Matte { container: Arc::new(container), max_pixels: options.max_pixels, ranks: cryptomatte.ranks, ids };
    let feed = if let [only] = matte.parts()[..] { Some(only) } else { None };
    let provenance = Some(Provenance { place: Arc::new(matte), meaning: (None, None), tag: None, is_untouched: false });
    Ok(Outline { layout, header: Header { provenance, ..header }, decoding, feed })
}

/// Decodes a matte whole, part after part.
pub fn read_matte(Outline { layout, header, .. }: &Outline) -> Result<Pixels> {
    let matte = Matte::of(header).expect("it describes a matte");
    let mut pixels = Pixels::from_rows(&matte.container.source.pool, *layout, |_, row| row.fill(0))?;
    for part in matte.parts() {
        let (bands, picker) = (Bands::new(&matte.container, part, matte.max_pixels)?, MattePicker::new(matte, part));
        let add = |scratch: &mut Scratch, band, rows: &mut [u8]| {
            picker.add(bands.decode(band, scratch)?, rows);
            Ok(true)
        };
        let each_band = pixels.bytes_mut().chunks_mut(bands.height * layout.row_bytes());
        for_each_band(each_band, bands.part().decoding_threads(), Scratch::default, add)?;
    }
    Ok(pixels)
}

/// The ranks of a matte that lie in one part.
pub struct MattePicker {
    stored_row_bytes: usize,
    /// Where each rank's IDs and shares lie in a stored row.
    lines: Vec<[Range<usize>; 2]>,
    ids: Vec<u32>,
}

impl MattePicker {
    pub fn new(matte: &Matte, index: usize) -> Self {
        let (part, own) = (&matte.container.parts[index], matte.ranks.iter().filter(|[id, _]| id.part == index));
        let lines = own.map(|rank| rank.each_ref().map(|channel| part.line(channel.index))).collect();
        Self { stored_row_bytes: part.row_bytes(), lines, ids: matte.ids.clone() }
    }

    /// Adds the shares of its IDs in stored rows to rows of floats. IDs are compared by their bits.
    pub fn add(&self, stored: &[u8], rows: &mut [u8]) {
        let rows = bytemuck::cast_slice_mut::<u8, f32>(rows).chunks_exact_mut(self.lines[0][0].len() / 4);
        for (stored, row) in stored.chunks_exact(self.stored_row_bytes).zip(rows) {
            for rank in &self.lines {
                let [ids, shares] = rank.clone().map(|line| stored[line].as_chunks().0);
                // Neighbours mostly have the same ID.
                let mut last = None;
                for ((sum, &id), &share) in row.iter_mut().zip(ids).zip(shares) {
                    let (_, is_chosen) = *last.insert(match last {
                        Some((known, is_chosen)) if known == id => (id, is_chosen),
                        _ => (id, self.ids.binary_search(&u32::from_le_bytes(id)).is_ok()),
                    });
                    *sum += if is_chosen { f32::from_le_bytes(share) } else { 0.0 };
                }
            }
        }
    }
}
