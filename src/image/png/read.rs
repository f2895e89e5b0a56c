//! Reads every kind of PNG, and its colour tags.

use png::{BitDepth, Decoder, DecodingError, Info, Transformations};

use crate::color::{ColorSpace, ColorState, Primaries, Transfer};
use crate::image::interleave::separate;
use crate::image::reader::MAX_DEFLATE_RATIO;
use crate::image::{Buffer, Header, Layout, Pixels, ReadOptions, Sample, Size, Source, icc};
use crate::{Error, Result};

fn failed(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        error => Error::new(error),
    }
}

pub fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let mut decoder = Decoder::new(source.stream());
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let info = decoder.read_header_info().map_err(failed)?;
    let size = Size::new(info.width as usize, info.height as usize).within(options.max_pixels)?;
    if size.area() * info.bits_per_pixel() as u64 / 8 > source.len() * MAX_DEFLATE_RATIO {
        return Err(Error::new("the file is cut short"));
    }
    decoder.set_limits(png::Limits { bytes: (64 << 20) + 32 * size.width });
    let mut reader = decoder.read_info().map_err(failed)?;

    let (color_type, depth) = reader.output_color_type();
    let stored_channels = color_type.samples();
    let sample = if depth == BitDepth::Sixteen { Sample::U16 } else { Sample::U8 };
    let layout = Layout { size, channels: if stored_channels % 2 == 0 { 4 } else { 3 }, sample };
    let row_bytes = layout.line_bytes() * stored_channels;
    let mut pixels = Pixels::allocate(layout)?;
    let mut take_row = |y: usize, stored: &mut [u8]| {
        if sample == Sample::U16 {
            super::swap_to_big_endian(stored);
        }
        separate(
            layout,
            stored,
            stored_channels,
            &mut pixels.bytes_mut()[y * layout.row_bytes()..][..layout.row_bytes()],
        );
    };
    if reader.info().interlaced {
        let mut frame = Buffer::new(row_bytes * size.height)?;
        reader.next_frame(&mut frame).map_err(failed)?;
        frame.chunks_exact_mut(row_bytes).enumerate().for_each(|(y, row)| take_row(y, row));
    } else {
        let mut row = Buffer::new(row_bytes)?;
        for y in 0..size.height {
            reader.read_row(&mut row).map_err(failed)?.ok_or_else(|| Error::new("the file is cut short"))?;
            take_row(y, &mut row);
        }
    }
    reader.finish().map_err(failed)?;

    let info = reader.info();
    let pixels = to_full_range(pixels, info)?;
    let (pixels, space, origin) = match (from_cicp(info), &info.icc_profile) {
        _ if options.space.is_some() => (pixels, ColorSpace::SRGB, "assumed"),
        (Some(space), _) => (pixels, space, "cICP"),
        (None, Some(profile)) => {
            icc::interpret(profile, pixels).map(|(pixels, space)| (pixels, space, "ICC profile"))?
        }
        (None, None) => {
            let (space, origin) = from_plain_tags(info);
            (pixels, space, origin)
        }
    };
    let aspect =
        info.pixel_dims.map(|density| density.yppu as f32 / density.xppu as f32).filter(|aspect| aspect.is_normal());
    Ok((
        pixels,
        Header { pixel_aspect: aspect.unwrap_or(1.0), ..Header::new(size, ColorState::straight(space), origin) },
    ))
}

fn from_cicp(info: &Info) -> Option<ColorSpace> {
    info.coding_independent_code_points
        .and_then(|tag| ColorSpace::from_cicp(tag.color_primaries, tag.transfer_function))
}

/// Stretches video's narrow range, where black is 16 and white 235 of 256.
fn to_full_range(pixels: Pixels, info: &Info) -> Result<Pixels> {
    if info.coding_independent_code_points.is_none_or(|tag| tag.is_video_full_range_image) {
        return Ok(pixels);
    }
    let layout = pixels.layout();
    let largest = if layout.sample == Sample::U8 { 255.0 } else { 65535.0 / 256.0 };
    Pixels::from_rows(Layout { sample: Sample::U16, ..layout }, |y, row| {
        let mut values = vec![0.0; layout.size.width * layout.channels];
        layout.sample.load(pixels.row(y), &mut values);
        values[..3 * layout.size.width].iter_mut().for_each(|value| *value = (*value * largest - 16.0) / 219.0);
        Sample::U16.store(&values, row);
    })
}

fn from_plain_tags(info: &Info) -> (ColorSpace, &'static str) {
    if info.srgb.is_some() {
        return (ColorSpace::SRGB, "sRGB chunk");
    }
    let primaries = info.chrm_chunk.and_then(|tag| {
        Primaries::from_file(
            [tag.red, tag.green, tag.blue, tag.white].map(|(x, y)| [x.into_value().into(), y.into_value().into()]),
        )
    });
    let transfer =
        info.gama_chunk.filter(|gamma| gamma.into_scaled() > 0).map(|gamma| Transfer::power(1.0 / gamma.into_value()));
    let origin = match (transfer, primaries) {
        (None, None) => "assumed",
        (Some(_), None) => "gAMA",
        (None, Some(_)) => "cHRM",
        (Some(_), Some(_)) => "gAMA and cHRM",
    };
    (ColorSpace::new(primaries.unwrap_or(Primaries::REC709), transfer.unwrap_or(Transfer::Srgb)), origin)
}
