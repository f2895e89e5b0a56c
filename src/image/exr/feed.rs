//! A layer whose rows are decoded as they are needed, so that it is never whole in memory.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::bands::Scratch;
use super::decode::{Decoder, PartDecoder};
use crate::image::repair::survey_row;
use crate::image::{Header, Layout, Survey};
use crate::{Error, Result};

/// Any thread may decode any band, and more than once.
pub struct Feed<'a> {
    header: &'a Header,
    part: PartDecoder<'a>,
    layout: Layout,
    /// For each band, what was found in it and whether it is opaque.
    findings: Vec<OnceLock<(Survey, bool)>>,
}

impl<'a> Feed<'a> {
    /// `None` unless the layer lies in one part of an EXR, in bands whose height is a power of two. The feed
    /// takes it to be opaque.
    pub fn new(stored: Layout, header: &'a Header) -> Option<Self> {
        let decoder = Decoder::new(header.exr.as_ref().filter(|origin| !origin.chroma)?).ok()?;
        let [part] = <[PartDecoder; 1]>::try_from(decoder.parts).ok()?;
        (decoder.is_complete && decoder.may_be_opaque && part.bands.height.is_power_of_two()).then(|| Self {
            findings: vec![OnceLock::new(); stored.size.height.div_ceil(part.bands.height)],
            layout: Layout { channels: 3, ..stored },
            header,
            part,
        })
    }

    /// Whether a few bands, from the first to the last, are.
    pub fn looks_opaque(&self) -> bool {
        let last = self.findings.len() - 1;
        [0, last / 3, 2 * last / 3, last].into_par_iter().all(|band| {
            self.part.bands.decode(band, &mut Scratch::default()).is_ok_and(|stored| self.part.is_opaque(stored))
        })
    }

    /// Takes the layer not to be opaque.
    pub fn keep_alpha(&mut self) {
        self.layout.channels = 4;
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Rows in each band but the last.
    pub fn band_rows(&self) -> usize {
        self.part.bands.height
    }

    /// Decodes and repairs a band. Alpha that is not 1 is an error, unless it is kept.
    pub fn fill(&self, band: usize, scratch: &mut Scratch, rows: &mut [u8]) -> Result<()> {
        if !self.part.take(self.part.bands.decode(band, scratch)?, self.layout, rows) {
            return Err(Error::new("the layer is not opaque"));
        }
        let (Self { layout, header, .. }, mut survey, mut opaque) = (self, Survey::default(), true);
        let top = header.data_window.y + (band * self.band_rows()) as i64;
        for (row, y) in rows.chunks_exact_mut(layout.row_bytes()).zip(top..) {
            survey = survey.merge(survey_row(*layout, row, [header.data_window.x, y]));
            opaque &= layout.channels == 3 || layout.sample.is_all_ones(&row[3 * layout.line_bytes()..]);
        }
        _ = self.findings[band].set((survey, opaque));
        Ok(())
    }

    /// The header that reading the layer whole gives, if every band has been decoded and its opacity was as taken.
    pub fn finish(self) -> Option<Header> {
        let findings: Vec<_> = self.findings.into_iter().map(OnceLock::into_inner).collect::<Option<_>>()?;
        let is_opaque = findings.iter().all(|(_, opaque)| *opaque);
        let survey = findings.into_iter().fold(Survey::default(), |above, (band, _)| above.merge(band));
        (is_opaque == (self.layout.channels == 3)).then(|| Header { survey, ..self.header.clone() })
    }
}
