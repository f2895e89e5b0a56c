//! Decodes a part once for all the layers that are wanted of it.

use super::bands::{Bands, Scratch};
use super::cryptomatte::{Matte, MattePicker};
use super::decode::Picker;
use super::origin::Origin;
use crate::Result;
use crate::formats::codec::Outline;
use crate::image::{BandDecoder, Feed};

pub struct PartFeed {
    bands: Bands,
    takers: Vec<Taker>,
}

enum Taker {
    Layer(Picker),
    Matte(MattePicker),
}

impl PartFeed {
    /// The layers must all lie in one part, and fill it.
    pub fn new(outlines: &[&Outline]) -> Result<Self> {
        let part = outlines[0].feed.expect("only a layer with a feed is asked for one");
        let open = |Outline { header, .. }: &Outline| match (Origin::of(header), Matte::of(header)) {
            (Some(origin), _) => (origin.container.clone(), origin.max_pixels, Taker::Layer(Picker::new(origin, part))),
            (_, Some(matte)) => {
                (matte.container.clone(), matte.max_pixels, Taker::Matte(MattePicker::new(matte, part)))
            }
            _ => unreachable!("it came from an EXR"),
        };
        let (container, max_pixels, _) = open(outlines[0]);
        let takers = outlines.iter().map(|outline| open(outline).2).collect();
        Ok(Self { bands: Bands::new(&container, part, max_pixels)?, takers })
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
            Ok(self.takers.iter().zip(layers).all(|(taker, rows)| match taker {
                Taker::Layer(picker) => picker.take(stored, rows.layout, rows.bytes),
                Taker::Matte(picker) => {
                    rows.bytes.fill(0);
                    picker.add(stored, rows.bytes);
                    true
                }
            }))
        })
    }
}
