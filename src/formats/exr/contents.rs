//! What `info` tells of a whole file: its layers, and the bad pixels in each.

use std::sync::Arc;

use exr::meta::attribute::SampleType;
use rayon::prelude::*;
use serde::Serialize;

use super::bands::{Bands, Scratch};
use super::beauty;
use super::container::Container;
use super::layers::{self, Layer};
use super::origin::Origin;
use crate::error::contain;
use crate::formats::codec::DAMAGED;
use crate::formats::source::Source;
use crate::image::Header;
use crate::pixels::Size;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug, Serialize)]
pub struct LayerInfo {
    pub name: String,
    pub channels: Vec<String>,
    /// How many pixels hold NaN or infinity. `None` if the layer's part cannot be decoded.
    pub bad_pixels: Option<u64>,
    pub first_bad_pixel: Option<[i64; 2]>,
}

pub struct Contents {
    pub size: Size,
    pub layers: Vec<LayerInfo>,
    /// Why no layer would be read unless one is named.
    pub no_default: Option<Error>,
}

/// A count of bad pixels, and where the first is.
type Tally = (u64, Option<[i64; 2]>);

fn add(above: Tally, below: Tally) -> Tally {
    (above.0 + below.0, above.1.or(below.1))
}

/// `read` is the header of a layer that has been decoded already.
pub fn contents(source: &Arc<Source>, read: Option<&Header>, max_pixels: u64) -> Result<Contents> {
    let container = contain(|| Container::open(source).map(Arc::new)).map_err(|error| error.hint(DAMAGED))?;
    let layers = layers::of(&container);
    let mut tallies = vec![Some((0, None)); layers.len()];
    for part in 0..container.parts.len() {
        let within: Vec<usize> =
            (0..layers.len()).filter(|&layer| layers[layer].channels.iter().any(|own| own.part == part)).collect();
        let in_part: Vec<&Layer> = within.iter().map(|&layer| &layers[layer]).collect();
        let known = read.filter(|read| in_part.len() == 1 && is_whole_part(read, part));
        let tally = || match known {
            Some(Header { survey, .. }) => Ok(vec![(survey.repaired, survey.repaired_at.first().copied())]),
            None => scan(&container, part, &in_part, max_pixels),
        };
        let found = match (!within.is_empty()).then(|| contain(tally)) {
            Some(Err(error))
                if !matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Unsupported | ErrorKind::OverLimit) =>
            {
                return Err(error);
            }
            scanned => scanned.and_then(Result::ok),
        };
        for (place, layer) in within.into_iter().enumerate() {
            tallies[layer] = tallies[layer].zip(found.as_ref()).map(|(known, found)| add(known, found[place]));
        }
    }
    let describe = |(layer, tally): (&Layer, Option<Tally>)| LayerInfo {
        name: layer.name.clone(),
        channels: layer.channels.iter().map(|channel| channel.name.clone()).collect(),
        bad_pixels: tally.map(|tally| tally.0),
        first_bad_pixel: tally.and_then(|tally| tally.1),
    };
    Ok(Contents {
        size: container.parts[0].display_window().size,
        no_default: beauty::choose(&container, &layers, None).and_then(|layer| layer.roles()).err(),
        layers: layers.iter().zip(tallies).map(describe).collect(),
    })
}

/// Whether an image holds every channel of a part, and no other.
fn is_whole_part(image: &Header, part: usize) -> bool {
    Origin::of(image).is_some_and(|Origin { container, roles, .. }| {
        let is_read = |index| roles.channels().any(|(_, channel)| channel.index == index);
        roles.parts() == [part].into() && (0..container.parts[part].channels().len()).all(is_read)
    })
}

/// Decodes a part once, and gives a tally for each of the layers in it.
fn scan(container: &Arc<Container>, index: usize, layers: &[&Layer], max_pixels: u64) -> Result<Vec<Tally>> {
    let part = &container.parts[index];
    let (bands, window) = (Bands::new(container, index, max_pixels)?, part.data_window());
    let of_band = |scratch: &mut Scratch, band: usize| {
        let rows =
            bands.decode(band, scratch)?.chunks_exact(part.row_bytes()).zip(window.y + (band * bands.height) as i64..);
        let of_layer = |layer: &&Layer| {
            let own = layer.channels.iter().filter(|channel| channel.part == index);
            let lines: Vec<_> = own.map(|own| (part.line(own.index), part.channels()[own.index].sample_type)).collect();
            let of_row = |(row, y): (&[u8], i64)| {
                let mut columns: Vec<usize> =
                    lines.iter().flat_map(|(line, kind)| bad_columns(&row[line.clone()], *kind)).collect();
                columns.sort_unstable();
                columns.dedup();
                (columns.len() as u64, columns.first().map(|&x| [window.x + x as i64, y]))
            };
            rows.clone().map(of_row).fold((0, None), add)
        };
        Ok(layers.iter().map(of_layer).collect::<Vec<_>>())
    };
    let count = window.size.height.div_ceil(bands.height);
    let each_band = (0..count).into_par_iter().with_min_len(count / part.decoding_threads());
    each_band.map_init(Scratch::default, of_band).try_reduce(
        || vec![(0, None); layers.len()],
        |above, below| Ok(above.into_iter().zip(below).map(|(a, b)| add(a, b)).collect()),
    )
}

/// Where a line of samples holds one whose exponent is all ones.
fn bad_columns(line: &[u8], kind: SampleType) -> Vec<usize> {
    fn search<const N: usize>(line: &[u8], is_bad: impl Fn(&[u8; N]) -> bool) -> Vec<usize> {
        let samples = line.as_chunks().0;
        // A fold does not stop early, and so it vectorises.
        let has_any = samples.iter().fold(false, |found, sample| found | is_bad(sample));
        (0..if has_any { samples.len() } else { 0 }).filter(|&x| is_bad(&samples[x])).collect()
    }
    match kind {
        SampleType::F16 => search(line, |bytes| !half::f16::from_le_bytes(*bytes).is_finite()),
        SampleType::F32 => search(line, |bytes| !f32::from_le_bytes(*bytes).is_finite()),
        SampleType::U32 => Vec::new(),
    }
}
