//! Reads Truevision TGA through the image crate.

use std::sync::Arc;

use image::ImageDecoder;
use image::codecs::tga::TgaDecoder;

use super::ReadOptions;
use super::codec::{CONVERT, Outline, Reader};
use super::source::Source;
use crate::color::{ColorSpace, ColorState};
use crate::image::Header;
use crate::pixels::{Layout, Pixels, Sample, Size};
use crate::{Error, Result};

pub struct Tga;

impl Reader for Tga {
    fn name(&self) -> &'static str {
        "TGA"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        recognise(start)
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        Outline::guessed(source, size(source)?, Sample::U8, options)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read(source, options)
    }
}

/// A TGA has no signature at its start, so this goes by whether its first 18 bytes make a header.
fn recognise(start: &[u8]) -> bool {
    let Some(header) = start.first_chunk::<18>() else { return false };
    let has_map_if_needed = matches!(header[1..3], [1, 1 | 9] | [0 | 1, 2 | 3 | 10 | 11]);
    has_map_if_needed
        && [8, 15, 16, 24, 32].contains(&header[16])
        && header[12..14] != [0, 0]
        && header[14..16] != [0, 0]
}

fn failed(error: image::ImageError) -> Error {
    match error {
        image::ImageError::Unsupported(_) => Error::new(error).hint(CONVERT),
        image::ImageError::IoError(error) => error.into(),
        _ => Error::new(error),
    }
}

fn size(source: &Source) -> Result<Size> {
    let (width, height) = TgaDecoder::new(source.stream()).map_err(failed)?.dimensions();
    Ok(Size::new(width as usize, height as usize))
}

fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let decoder = TgaDecoder::new(source.stream()).map_err(failed)?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let size = Size::new(width as usize, height as usize).within(options.max_pixels)?;
    let mut stored = source.pool.buffer(decoder.total_bytes() as usize)?;
    decoder.read_image(&mut stored).map_err(failed)?;

    let mut header = Header::new(size, ColorState::straight(ColorSpace::SRGB));
    let mut has_alpha = color.has_alpha();
    // The offsets are those of the TGA 2.0 specification's extension area.
    if let Some(extension) = extension_area(source) {
        let number = |at: usize| f32::from(u16::from_le_bytes([extension[at], extension[at + 1]]));
        header.pixel_aspect = Some(number(474) / number(476)).filter(|aspect| aspect.is_normal()).unwrap_or(1.0);
        header.metadata.offer(None, Some(String::from_utf8_lossy(&extension[2..43]).into_owned()), None);
        // The kinds 1 and 2 say that the fourth channel is not alpha, and 4 that it is premultiplied.
        has_alpha &= !matches!(extension[494], 1 | 2);
        header.color.straight = extension[494] != 4;
    }
    let layout = Layout { size, channels: 3 + usize::from(has_alpha), sample: Sample::U8 };
    Ok((Pixels::from_interleaved(&source.pool, layout, &stored, color.channel_count().into())?, header))
}

fn extension_area(source: &Source) -> Option<Vec<u8>> {
    let footer = source.read(source.len().checked_sub(26)?, 26).ok()?;
    let offset = u32::from_le_bytes(*footer.strip_suffix(b"TRUEVISION-XFILE.\0")?.first_chunk()?);
    source.read(offset.into(), 495).ok().filter(|_| offset > 0)
}
