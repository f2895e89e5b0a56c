//! An opaque layer whose rows are decoded as they are needed, so that it is never whole in memory.

use std::sync::OnceLock;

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
    has_alpha: bool,
    /// For each band.
    surveys: Vec<OnceLock<Survey>>,
}

impl<'a> Feed<'a> {
    /// `None` unless the layer lies in one part of an EXR, in bands whose height is a power of two.
    pub fn new(stored: Layout, header: &'a Header) -> Option<Self> {
        let decoder = Decoder::new(header.exr.as_ref().filter(|origin| !origin.chroma)?).ok()?;
        let [part] = <[PartDecoder; 1]>::try_from(decoder.parts).ok()?;
        (decoder.is_complete && decoder.may_be_opaque && part.bands.height.is_power_of_two()).then(|| Self {
            surveys: vec![OnceLock::new(); stored.size.height.div_ceil(part.bands.height)],
            layout: Layout { channels: 3, ..stored },
            has_alpha: stored.channels == 4,
            header,
            part,
        })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Rows in each band but the last.
    pub fn band_rows(&self) -> usize {
        self.part.bands.height
    }

    /// Decodes and repairs a band. Alpha that is not 1 is an error.
    pub fn fill(&self, band: usize, scratch: &mut Scratch, rows: &mut [u8]) -> Result<()> {
        if !self.part.take(self.part.bands.decode(band, scratch)?, self.layout, rows) {
            return Err(Error::new("the layer is not opaque"));
        }
        let window = self.header.data_window;
        let rows = rows.chunks_exact_mut(self.layout.row_bytes()).zip(window.y + (band * self.band_rows()) as i64..);
        let surveys = rows.map(|(row, y)| survey_row(self.layout, row, [window.x, y]));
        _ = self.surveys[band].set(surveys.fold(Survey::default(), Survey::merge));
        Ok(())
    }

    /// The header that reading the layer whole gives, if every band has been decoded.
    pub fn finish(self) -> Option<Header> {
        let mut surveys = self.surveys.into_iter().map(OnceLock::into_inner);
        let survey = surveys.try_fold(Survey::default(), |above, band| Some(above.merge(band?)))?;
        Some(Header { survey, omits_alpha: self.has_alpha, ..self.header.clone() })
    }
}
