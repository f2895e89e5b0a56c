//! Reads every kind of PNG, and its colour tags.

use png::{BitDepth, Decoder, DecodingError, Info, Transformations, Unit};

use super::chunks::{INTEROP_ID, swap_to_big_endian};
use crate::color::{ColorSpace, ColorState, ColorTag, Primaries, Transfer};
use crate::formats::codec::MAX_DEFLATE_RATIO;
use crate::formats::icc;
use crate::formats::metadata::{self, INCHES_PER_METRE};
use crate::formats::options::ReadOptions;
use crate::formats::source::Source;
use crate::image::{Header, upright};
use crate::pixels::{Layout, Pixels, Sample, Size, separate};
use crate::{Error, Result};

fn failed(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        error => Error::new(error),
    }
}

pub fn size(source: &Source) -> Result<Size> {
    let (width, height) = Decoder::new(source.stream()).read_header_info().map_err(failed)?.size();
    Ok(Size::new(width as usize, height as usize))
}

/// The text chunks ahead of the pixels, each with its keyword.
pub fn texts(source: &Source) -> Result<Vec<(String, String)>> {
    let reader = Decoder::new(source.stream()).read_info().map_err(failed)?;
    let plain = reader.info().uncompressed_latin1_text.iter().map(|chunk| (chunk.keyword.clone(), chunk.text.clone()));
    let unicode =
        reader.info().utf8_text.iter().filter_map(|chunk| Some((chunk.keyword.clone(), chunk.get_text().ok()?)));
    Ok(plain.chain(unicode).collect())
}

pub fn read(source: &Source, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let mut decoder = Decoder::new(source.stream());
    decoder.set_transformations(Transformations::EXPAND);
    let info = decoder.read_header_info().map_err(failed)?;
    let size = Size::new(info.width as usize, info.height as usize).within(options.max_pixels)?;
    if size.area() * info.bits_per_pixel() as u64 / 8 > source.len() * MAX_DEFLATE_RATIO {
        return Err(Error::new("the file is cut short"));
    }
    decoder.set_limits(png::Limits { bytes: (64 << 20) + 32 * size.width });
    let mut reader = decoder.read_info().map_err(failed)?;

    let is_frame = reader.info().frame_control.is_some();
    let (color_type, depth) = reader.output_color_type();
    let stored_channels = color_type.samples();
    let sample = if depth == BitDepth::Sixteen { Sample::U16 } else { Sample::U8 };
    let layout = Layout { size, channels: if stored_channels % 2 == 0 { 4 } else { 3 }, sample };
    let row_bytes = layout.line_bytes() * stored_channels;
    let mut pixels = Pixels::allocate(&source.pool, layout)?;
    let mut take_row = |y: usize, stored: &mut [u8]| {
        if sample == Sample::U16 {
            swap_to_big_endian(stored);
        }
        separate(
            layout,
            stored,
            stored_channels,
            &mut pixels.bytes_mut()[y * layout.row_bytes()..][..layout.row_bytes()],
        );
    };
    if reader.info().interlaced {
        let mut frame = source.pool.buffer(row_bytes * size.height)?;
        reader.next_frame(&mut frame).map_err(failed)?;
        frame.chunks_exact_mut(row_bytes).enumerate().for_each(|(y, row)| take_row(y, row));
    } else {
        let mut row = source.pool.buffer(row_bytes)?;
        for y in 0..size.height {
            reader.read_row(&mut row).map_err(failed)?.ok_or_else(|| Error::new("the file is cut short"))?;
            take_row(y, &mut row);
        }
    }
    reader.finish().map_err(failed)?;

    let info = reader.info();
    let mut header = Header::new(size, ColorState::straight(ColorSpace::SRGB));
    let pixels = read_color_tags(info, to_full_range(pixels, info)?, &mut header, options)?;
    let aspect = info.pixel_dims.map(|density| density.yppu as f32 / density.xppu as f32);
    header.pixel_aspect = aspect.filter(|aspect| aspect.is_normal()).unwrap_or(1.0);
    let per_metre = info.pixel_dims.filter(|density| density.unit == Unit::Meter).map(|density| density.xppu);
    let artist = text(info, "Author").or_else(|| text(info, "Artist"));
    header.metadata.offer(per_metre.map(dpi_of), artist, text(info, "Copyright"));
    let orientation = info.exif_metadata.as_ref().and_then(|block| metadata::read_exif(block, &mut header));
    // The picture that was read is one of the frames only if a frame's control came before it.
    let frames = info.animation_control.map_or(1, |control| control.num_frames as usize + usize::from(!is_frame));
    header.note_first_of(frames, "frame");
    Ok((upright(pixels, &mut header, orientation)?, header))
}

/// A whole number of pixels per metre misses most whole numbers per inch slightly, and is taken to mean them.
fn dpi_of(per_metre: u32) -> f64 {
    let dpi = f64::from(per_metre) / INCHES_PER_METRE;
    if ((dpi.round() - dpi) * INCHES_PER_METRE).abs() < 1.0 { dpi.round() } else { dpi }
}

fn text(info: &Info, keyword: &str) -> Option<String> {
    let plain = info.uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword);
    // The format says Latin-1, but OpenImageIO and Blender write UTF-8.
    let plain = plain.map(|chunk| {
        String::from_utf8(chunk.text.chars().map(|c| c as u8).collect()).unwrap_or_else(|_| chunk.text.clone())
    });
    let international = || {
        let mut chunk = info.utf8_text.iter().find(|chunk| chunk.keyword == keyword)?.clone();
        chunk.decompress_text().and_then(|()| chunk.get_text()).ok()
    };
    let compressed = || {
        let mut chunk = info.compressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword)?.clone();
        chunk.decompress_text().and_then(|()| chunk.get_text()).ok()
    };
    plain.or_else(international).or_else(compressed)
}

/// Offers the header each tag, in the order of precedence that the format gives them.
fn read_color_tags(info: &Info, pixels: Pixels, header: &mut Header, options: &ReadOptions) -> Result<Pixels> {
    /// The code point of ITU-T H.273 that says nothing.
    const UNSPECIFIED: u8 = 2;
    let code_points = info.coding_independent_code_points.map(|tag| (tag.color_primaries, tag.transfer_function));
    let coded = code_points.and_then(|(primaries, transfer)| ColorSpace::from_cicp(primaries, transfer));
    header.offer_tag("cICP", coded.map_or(ColorTag::None, ColorTag::of));
    let pixels = icc::apply(info.icc_profile.as_deref(), pixels, header, options)?;
    if let Some((primaries, transfer)) = code_points.filter(|&codes| codes != (UNSPECIFIED, UNSPECIFIED)) {
        header.offer_tag("cICP", ColorTag::Name(format!("cICP {primaries}/{transfer}")));
    }
    header.offer_tag("sRGB chunk", info.srgb.map_or(ColorTag::None, |_| ColorTag::of(ColorSpace::SRGB)));

    let primaries = info.chrm_chunk.and_then(|tag| {
        Primaries::from_file(
            [tag.red, tag.green, tag.blue, tag.white].map(|(x, y)| [x.into_value().into(), y.into_value().into()]),
        )
    });
    let transfer =
        info.gama_chunk.filter(|gamma| gamma.into_scaled() > 0).map(|gamma| Transfer::power(1.0 / gamma.into_value()));
    let tag = ColorTag::of(ColorSpace::new(primaries.unwrap_or(Primaries::REC709), transfer.unwrap_or(Transfer::Srgb)));
    match (transfer, primaries) {
        (None, None) => {}
        (Some(_), None) => header.offer_tag("gAMA", tag),
        (None, Some(_)) => header.offer_tag("cHRM", tag),
        (Some(_), Some(_)) => header.offer_tag("gAMA and cHRM", tag),
    }
    header.offer_tag(INTEROP_ID, ColorTag::from_interop_id(&text(info, INTEROP_ID).unwrap_or_default()));
    // Arnold also names views here, which mean the sRGB that is assumed anyway.
    let arnolds = text(info, "arnold/color_space").and_then(|name| ColorSpace::by_usual_name(&name));
    header.offer_tag("arnold/color_space", arnolds.map_or(ColorTag::None, ColorTag::of));
    Ok(pixels)
}

/// Stretches video's narrow range, where black is 16 and white 235 of 256.
fn to_full_range(pixels: Pixels, info: &Info) -> Result<Pixels> {
    if info.coding_independent_code_points.is_none_or(|tag| tag.is_video_full_range_image) {
        return Ok(pixels);
    }
    let largest = if pixels.layout().sample == Sample::U8 { 255.0 } else { 65535.0 / 256.0 };
    pixels.mapped(Sample::U16, |_, value| (value * largest - 16.0) / 219.0)
}
