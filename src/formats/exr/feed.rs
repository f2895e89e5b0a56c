//! Decodes a part once for all the layers that are wanted of it.

use super::bands::{Bands, Scratch};
use super::decode::Picker;
use super::origin::Origin;
use crate::Result;
use crate::formats::codec::Outline;
use crate::image::{BandDecoder, Feed};

pub struct PartFeed {
    bands: Bands,
    pickers: Vec<Picker>,
}

impl PartFeed {
    /// The layers must all lie in one part, and fill it.
    pub fn new(outlines: &[&Outline]) -> Result<Self> {
        let origins: Vec<_> = outlines.iter().filter_map(|outline| Origin::of(&outline.header)).collect();
        let part = origins[0].first_channel().part;
        let bands = Bands::new(&origins[0].container, part, origins[0].max_pixels)?;
        Ok(Self { bands, pickers: origins.iter().map(|origin| Picker::new(origin, part)).collect() })
    }
}

impl Feed for PartFeed {
    fn band_rows(&self) -> usize {
        self.bands.height
    }

    fn scratch_bytes(&self) -> u64 {
        self.bands.part().scratch_bytes()
    }

    fn most_threads(&self) -> usize {
        self.bands.part().decoding_threads()
    }

    fn decoder(&self) -> BandDecoder<'_> {
        let mut scratch = Scratch::default();
        Box::new(move |band, layers| {
            let stored = self.bands.decode(band, &mut scratch)?;
            Ok(self.pickers.iter().zip(layers).all(|(picker, rows)| picker.take(stored, rows.layout, rows.bytes)))
        })
    }
}
