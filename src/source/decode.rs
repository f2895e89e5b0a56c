//! Decodes layers that share a feed together, repairing and surveying each band while it is in cache.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::stored::Stored;
use crate::formats::Outline;
use crate::image::{BandDecoder, BandRows, Coverage, Feed, Header, Image, Survey, for_each_band, survey_row};
use crate::pixels::{Buffer, Layout, Pixels, Pool};
use crate::{Error, Result};

/// A feed whose bands come out repaired, and which notes what it finds in them.
pub struct Surveyed<'a> {
    layers: Vec<&'a Stored>,
    feed: Box<dyn Feed>,
    /// For each band that has been decoded, a survey of each layer.
    findings: Vec<OnceLock<Vec<Survey>>>,
    /// Set once a band could not be decoded, or had an alpha for which there was no room.
    pub failure: OnceLock<Option<Error>>,
}

impl<'a> Surveyed<'a> {
    pub fn new(layers: Vec<&'a Stored>) -> Result<Self> {
        let feed = layers[0].file.feed(&layers.iter().map(|layer| &layer.outline).collect::<Vec<_>>())?;
        let findings = vec![OnceLock::new(); layers[0].outline.layout.size.height.div_ceil(feed.band_rows())];
        Ok(Self { layers, feed, findings, failure: OnceLock::new() })
    }

    /// Each layer's header with its survey, once every band has been decoded.
    pub fn headers(&self) -> Option<Vec<Header>> {
        let bands: Vec<&Vec<Survey>> = self.findings.iter().map(OnceLock::get).collect::<Option<_>>()?;
        Some(self.headers_from(&bands))
    }

    fn headers_from(&self, bands: &[&Vec<Survey>]) -> Vec<Header> {
        let header = |(index, layer): (usize, &&Stored)| {
            let survey = bands.iter().map(|band| band[index].clone()).fold(Survey::default(), Survey::merge);
            let header = &layer.outline.header;
            Header { coverage: survey.alpha.coverage(header.content, false, false), survey, ..header.clone() }
        };
        self.layers.iter().enumerate().map(header).collect()
    }

    /// Samples a few bands, from the first to the last, to guess what each layer's alpha holds.
    pub fn guess_coverage(&self, pool: &Pool) -> Result<Vec<Coverage>> {
        let last = self.findings.len() - 1;
        let survey = |band: usize| {
            let rows = self.band_rows().min(self.layers[0].outline.layout.size.height - band * self.band_rows());
            let buffers = self.layers.iter().map(|layer| pool.buffer(rows * layer.outline.layout.row_bytes()));
            let mut buffers: Vec<Buffer> = buffers.collect::<Result<_>>()?;
            let rows = self
                .layers
                .iter()
                .zip(&mut buffers)
                .map(|(layer, bytes)| BandRows { layout: layer.outline.layout, bytes });
            self.decoder()(band, &mut rows.collect::<Vec<_>>())?;
            Ok(self.findings[band].get().expect("there was room for every alpha"))
        };
        let bands: Vec<_> = [0, last / 3, 2 * last / 3, last].into_par_iter().map(survey).collect::<Result<_>>()?;
        Ok(self.headers_from(&bands).iter().map(|header| header.coverage).collect())
    }

    /// `None` if a layer has an alpha for which its layout has no room.
    fn whole(&self, layouts: &[Layout], pool: &Pool) -> Result<Option<Vec<Image>>> {
        let mut pixels: Vec<Pixels> =
            layouts.iter().map(|&layout| Pixels::allocate(pool, layout)).collect::<Result<_>>()?;
        let mut bands: Vec<Vec<BandRows>> = self.findings.iter().map(|_| Vec::new()).collect();
        for (pixels, &layout) in pixels.iter_mut().zip(layouts) {
            let own = pixels.bytes_mut().chunks_mut(self.band_rows() * layout.row_bytes());
            bands.iter_mut().zip(own).for_each(|(band, bytes)| band.push(BandRows { layout, bytes }));
        }
        let fill = |decode: &mut BandDecoder, band, mut rows: Vec<BandRows>| decode(band, &mut rows);
        if !for_each_band(bands.into_iter(), self.most_threads(), || self.decoder(), fill)? {
            return Ok(None);
        }
        let images = pixels.into_iter().zip(self.headers().expect("every band was decoded")).zip(&self.layers);
        images
            .map(|((pixels, header), layer)| Image::surveyed(pixels, header, layer.options.alpha))
            .collect::<Result<_>>()
            .map(Some)
    }
}

impl Feed for Surveyed<'_> {
    fn band_rows(&self) -> usize {
        self.feed.band_rows()
    }

    fn scratch_bytes(&self) -> u64 {
        self.feed.scratch_bytes()
    }

    fn most_threads(&self) -> usize {
        self.feed.most_threads()
    }

    fn decoder(&self) -> BandDecoder<'_> {
        let mut decode = self.feed.decoder();
        Box::new(move |band, layers| {
            let decoded = self.layers[0].file.decoding(|| decode(band, layers));
            if decoded != Ok(true) {
                self.failure.get_or_init(|| decoded.clone().err());
                return decoded;
            }
            let survey = |(BandRows { layout, bytes }, layer): (&mut BandRows, &&Stored)| {
                let Header { data_window: window, content, .. } = layer.outline.header;
                let rows =
                    bytes.chunks_exact_mut(layout.row_bytes()).zip(window.y + (band * self.band_rows()) as i64..);
                rows.map(|(row, y)| survey_row(*layout, row, [window.x, y], content))
                    .fold(Survey::default(), Survey::merge)
            };
            // A band that is decoded again must still be repaired.
            let _ = self.findings[band].set(layers.iter_mut().zip(&self.layers).map(survey).collect());
            Ok(true)
        })
    }
}

/// Sorts layers into those that are decoded together, as places in the list.
pub fn groups(layers: &[&Stored]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        match groups.iter_mut().find(|group| layers[group[0]].shares_feed_with(layer)) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

/// Decodes any layers whole, in their order.
pub fn decode_all(layers: &[&Stored], pool: &Pool) -> Result<Vec<Image>> {
    let mut images = BTreeMap::new();
    for group in groups(layers) {
        let own = group.iter().map(|&place| layers[place]).collect();
        images.extend(group.iter().copied().zip(decode_whole(own, &vec![Coverage::Opaque; group.len()], pool)?));
    }
    Ok(images.into_values().collect())
}

/// Decodes one of the [`groups`] whole. An alpha is left out while it is 1, unless it is `guessed` not to be.
pub fn decode_whole(layers: Vec<&Stored>, guessed: &[Coverage], pool: &Pool) -> Result<Vec<Image>> {
    if let [Stored { file, options, config, outline: outline @ Outline { feed: None, .. } }] = layers[..] {
        let is_matte = outline.header.matte_digest.is_some();
        return Ok(vec![if is_matte { file.read_matte(outline)? } else { file.read_for(options, config.as_ref())? }]);
    }
    let hoped: Vec<Layout> = layers.iter().zip(guessed).map(|(layer, &coverage)| layer.layout(coverage)).collect();
    let full: Vec<Layout> = layers.iter().map(|layer| layer.outline.layout).collect();
    let feed = Surveyed::new(layers)?;
    match feed.whole(&hoped, pool)? {
        Some(images) => Ok(images),
        None => Ok(feed.whole(&full, pool)?.expect("there is room for every channel")),
    }
}
