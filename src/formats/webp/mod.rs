//! WebP: read in any of its forms, and written losslessly.

use std::sync::Arc;

use image_webp::{ColorType, DecodingError, WebPDecoder, WebPEncoder};

use super::codec::{Encoder, Outline, Reader, Writing};
use super::encoded::{Encoded, Piece};
use super::source::Source;
use super::strips::interleaved;
use super::{ReadOptions, icc, metadata};
use crate::color::{ColorSpace, ColorState};
use crate::image::{Encode, Header, upright};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels, Sample, Size};
use crate::{Error, Result};

pub struct WebP;

impl Reader for WebP {
    fn name(&self) -> &'static str {
        "WebP"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        start.starts_with(b"RIFF") && start.get(8..12) == Some(b"WEBP")
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        Outline::guessed(source, size(source)?, Sample::U8, options)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read(source, options)
    }
}

impl Encoder for WebP {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        Ok(writing.sealed(vec![Piece::Heap(write(writing)?)]))
    }

    /// The encoder holds its input or its output twice.
    fn need(&self, layout: Layout, _: &Header, _: &Encode) -> Need {
        Need::shared(layout.bytes().saturating_mul(3))
    }
}

fn failed(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        error => Error::new(error),
    }
}

fn size(source: &Source) -> Result<Size> {
    let (width, height) = WebPDecoder::new(source.stream()).map_err(failed)?.dimensions();
    Ok(Size::new(width as usize, height as usize))
}

fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let mut decoder = WebPDecoder::new(source.stream()).map_err(failed)?;
    decoder.set_memory_limit(source.len() as usize);
    let (width, height) = decoder.dimensions();
    let size = Size::new(width as usize, height as usize).within(options.max_pixels)?;
    let layout = Layout { size, channels: 3 + usize::from(decoder.has_alpha()), sample: Sample::U8 };
    let mut stored = source.pool.buffer(layout.row_bytes() * size.height)?;
    decoder.read_image(&mut stored).map_err(failed)?;
    let pixels = Pixels::from_interleaved(&source.pool, layout, &stored, layout.channels)?;

    let mut header = Header::new(size, ColorState::straight(ColorSpace::SRGB));
    header.note_first_of(decoder.num_frames() as usize, "frame");
    let pixels = icc::apply(decoder.icc_profile().map_err(failed)?.as_deref(), pixels, &mut header, options)?;
    let exif = decoder.exif_metadata().map_err(failed)?;
    let orientation = exif.and_then(|block| metadata::read_exif(&block, &mut header));
    Ok((upright(pixels, &mut header, orientation)?, header))
}

fn write(writing: &Writing) -> Result<Vec<u8>> {
    writing.check_sides(16383)?;
    let (image, channels, stamp) = (writing.image, writing.channels(), writing.stamp.unsealed());
    let size = image.size();
    let mut file = Vec::new();
    let mut encoder = WebPEncoder::new(&mut file);
    icc::profile_of(&image.header.tag)?.into_iter().for_each(|profile| encoder.set_icc_profile(profile));
    metadata::exif_of(&image.header)?.into_iter().for_each(|block| encoder.set_exif_metadata(block));
    let xmp = format!(
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\
         <rdf:Description rdf:about='' xmlns:xmp='http://ns.adobe.com/xap/1.0/' xmp:CreatorTool='{stamp}'/>\
         </rdf:RDF></x:xmpmeta>"
    );
    encoder.set_xmp_metadata(xmp.into_bytes());
    let color = if channels == 4 { ColorType::Rgba8 } else { ColorType::Rgb8 };
    let pixels = interleaved(&image.pixels, 0..size.height, channels)?;
    encoder.encode(&pixels, size.width as u32, size.height as u32, color).map_err(Error::new)?;
    Ok(file)
}
