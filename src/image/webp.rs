//! WebP: read in any of its forms, and written losslessly.

use image_webp::{ColorType, DecodingError, WebPDecoder, WebPEncoder};

use super::orientation::upright;
use super::writer::{check_sides, interleaved};
use super::{Buffer, FileFormat, Header, Image, Layout, Pixels, ReadOptions, Sample, Size, Source, icc, metadata};
use crate::color::{ColorSpace, ColorState};
use crate::{Error, Result};

fn failed(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        error => Error::new(error),
    }
}

pub fn size(source: &Source) -> Result<Size> {
    let (width, height) = WebPDecoder::new(source.stream()).map_err(failed)?.dimensions();
    Ok(Size::new(width as usize, height as usize))
}

pub fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let mut decoder = WebPDecoder::new(source.stream()).map_err(failed)?;
    decoder.set_memory_limit(source.len() as usize);
    let (width, height) = decoder.dimensions();
    let size = Size::new(width as usize, height as usize).within(options.max_pixels)?;
    let layout = Layout { size, channels: 3 + usize::from(decoder.has_alpha()), sample: Sample::U8 };
    let mut stored = Buffer::new(layout.row_bytes() * size.height)?;
    decoder.read_image(&mut stored).map_err(failed)?;
    let pixels = Pixels::from_interleaved(layout, &stored, layout.channels)?;

    let mut header = Header::new(size, ColorState::straight(ColorSpace::SRGB));
    header.note_first_of(decoder.num_frames() as usize, "frame");
    let pixels = icc::apply(decoder.icc_profile().map_err(failed)?.as_deref(), pixels, &mut header, options)?;
    let exif = decoder.exif_metadata().map_err(failed)?;
    let orientation = exif.and_then(|block| metadata::read_exif(&block, &mut header));
    Ok((upright(pixels, &mut header, orientation)?, header))
}

pub fn write(image: &Image, channels: usize, stamp: &str) -> Result<Vec<Vec<u8>>> {
    check_sides(image, FileFormat::WebP, 16383)?;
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
    let pixels = interleaved(&image.pixels, 0..size.height, channels);
    encoder.encode(&pixels, size.width as u32, size.height as u32, color).map_err(Error::new)?;
    Ok(vec![file])
}
