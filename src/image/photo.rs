//! Reads JPEG, TIFF and WebP through the image crate.

use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{FileFormat, Header, Layout, Pixels, ReadOptions, Sample, Size, Source, icc, jpeg, tiff};
use crate::color::{ColorSpace, ColorState};
use crate::{Error, Result};

fn failed(error: image::ImageError) -> Error {
    match error {
        image::ImageError::Unsupported(_) => Error::new(error).hint("convert it first: oiiotool FILE -o converted.exr"),
        image::ImageError::IoError(error) => error.into(),
        _ => Error::new(error),
    }
}

pub fn read(source: &Source, format: FileFormat, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let (library_format, tags) = match format {
        FileFormat::Jpeg => (ImageFormat::Jpeg, jpeg::tags(source)?),
        FileFormat::Tiff => (ImageFormat::Tiff, tiff::tags(source)?),
        _ => (ImageFormat::WebP, Tags::default()),
    };
    let unusual =
        if format == FileFormat::Tiff { tiff::read_unusual_floats(source, options.max_pixels)? } else { None };
    let (pixels, profile) =
        unusual.map_or_else(|| decode(source, library_format, options.max_pixels), |pixels| Ok((pixels, None)))?;
    let (pixels, space, origin) = match tags.profile.or(profile).filter(|_| options.space.is_none()) {
        Some(profile) => icc::interpret(&profile, pixels).map(|(pixels, space)| (pixels, space, "ICC profile"))?,
        None if pixels.layout().sample.is_float() => (pixels, ColorSpace::LINEAR_REC709, "assumed"),
        None => (pixels, ColorSpace::SRGB, "assumed"),
    };
    let color = ColorState { straight: !tags.premultiplied, ..ColorState::premultiplied(space) };
    let header = Header { pixel_aspect: tags.pixel_aspect.unwrap_or(1.0), ..Header::new(pixels.size(), color, origin) };
    Ok((pixels, header))
}

/// The pixels, the right way up, and the ICC profile.
fn decode(source: &Source, format: ImageFormat, max_pixels: u64) -> Result<(Pixels, Option<Vec<u8>>)> {
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(max_pixels.saturating_mul(32).max(1 << 26));
    let mut reader = ImageReader::with_format(source.stream(), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(failed)?;
    let (width, height) = decoder.dimensions();
    Size::new(width as usize, height as usize).within(max_pixels)?;
    let (profile, orientation) = (decoder.icc_profile().map_err(failed)?, decoder.orientation().map_err(failed)?);
    let mut decoded = DynamicImage::from_decoder(decoder).map_err(failed)?;
    decoded.apply_orientation(orientation);
    Ok((to_pixels(&decoded)?, profile))
}

/// What a file says that the image crate does not pass on.
#[derive(Default)]
pub struct Tags {
    pub premultiplied: bool,
    pub pixel_aspect: Option<f32>,
    pub profile: Option<Vec<u8>>,
}

fn to_pixels(decoded: &DynamicImage) -> Result<Pixels> {
    let color = decoded.color();
    let sample = match color {
        ColorType::L8 | ColorType::La8 | ColorType::Rgb8 | ColorType::Rgba8 => Sample::U8,
        ColorType::Rgb32F | ColorType::Rgba32F => Sample::F32,
        _ => Sample::U16,
    };
    let size = Size::new(decoded.width() as usize, decoded.height() as usize);
    let layout = Layout { size, channels: 3 + usize::from(color.has_alpha()), sample };
    Pixels::from_interleaved(layout, decoded.as_bytes(), color.channel_count().into())
}
