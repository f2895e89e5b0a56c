//! A layer whose rows are decoded as they are needed, so that it is never whole in memory.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::bands::Scratch;
use super::decode::{Decoder, PartDecoder};
use crate::image::repair::survey_row;
use crate::image::{Buffer, Coverage, Header, Layout, Survey};
use crate::{Error, Result};

/// Any thread may decode any band, and more than once.
pub struct Feed<'a> {
    header: &'a Header,
    part: PartDecoder<'a>,
    layout: Layout,
    /// What was found in each band.
    findings: Vec<OnceLock<Survey>>,
}

impl<'a> Feed<'a> {
    /// `None` unless the layer lies in one part of an EXR, in bands whose height is a power of two. The feed
    /// starts out taking it to be opaque.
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

    /// Samples a few bands, from the first to the last, to guess what alpha holds.
    pub fn guess_coverage(&self) -> Result<Coverage> {
        let (last, layout) = (self.findings.len() - 1, Layout { channels: 4, ..self.layout });
        let survey = |band: usize| {
            let mut scratch = Scratch::default();
            let stored = self.part.bands.decode(band, &mut scratch)?;
            let mut rows = Buffer::new(self.rows_in(band) * layout.row_bytes())?;
            self.part.take(stored, layout, &mut rows);
            Ok(self.survey(band, layout, &mut rows))
        };
        let surveys: Result<Vec<_>> = [0, last / 3, 2 * last / 3, last].into_par_iter().map(survey).collect();
        Ok(surveys?.into_iter().fold(Survey::default(), Survey::merge).alpha.coverage(false, false))
    }

    /// Takes the layer not to be opaque.
    pub fn keep_alpha(&mut self) {
        self.layout.channels = 4;
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The bytes that a thread holds to decode a band.
    pub fn scratch_bytes(&self) -> u64 {
        self.part.bands.part.scratch_bytes()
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
        _ = self.findings[band].set(self.survey(band, self.layout, rows));
        Ok(())
    }

    fn rows_in(&self, band: usize) -> usize {
        self.band_rows().min(self.layout.size.height - band * self.band_rows())
    }

    fn survey(&self, band: usize, layout: Layout, rows: &mut [u8]) -> Survey {
        let window = self.header.data_window;
        let rows = rows.chunks_exact_mut(layout.row_bytes()).zip(window.y + (band * self.band_rows()) as i64..);
        rows.map(|(row, y)| survey_row(layout, row, [window.x, y])).fold(Survey::default(), Survey::merge)
    }

    /// The header that reading the layer whole gives, if every band has been decoded.
    pub fn finish(self) -> Option<Header> {
        let findings: Vec<_> = self.findings.into_iter().map(OnceLock::into_inner).collect::<Option<_>>()?;
        let survey = findings.into_iter().fold(Survey::default(), Survey::merge);
        Some(Header { coverage: survey.alpha.coverage(false, false), survey, ..self.header.clone() })
    }
}
