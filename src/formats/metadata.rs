//! The Exif block that holds metadata in JPEG, WebP and PNG, and the fields that TIFF shares with it.

use exif::{Field, In, Rational, Tag, Value};

use crate::color::ColorTag;
use crate::image::{Header, Metadata};
use crate::{Error, Result};

pub const INCHES_PER_METRE: f64 = 1.0 / 0.0254;
/// Formats with no field for an interop ID hold it in their description, after this.
const ID_PREFIX: &str = "colorInteropID=";

/// Pixels per inch, from a resolution and its unit as TIFF and Exif give them.
pub fn dpi_of(resolution: f64, unit: Option<u32>) -> Option<f64> {
    match unit {
        None | Some(2) => Some(resolution),
        Some(3) => Some(resolution * 2.54),
        _ => None,
    }
}

/// A resolution as the fraction that TIFF and Exif store.
pub fn fraction(resolution: f64) -> (u32, u32) {
    ((resolution * 4000.0).round() as u32, 4000)
}

/// The tag that a file's description holds, if any.
pub fn tag_in_description(description: &str) -> ColorTag {
    description.strip_prefix(ID_PREFIX).map_or(ColorTag::None, ColorTag::from_interop_id)
}

/// The description that holds a tag which neither a profile nor code points can.
pub fn description_of(tag: &ColorTag) -> Option<String> {
    tag.interop_id().filter(|_| tag.space().is_none()).map(|id| format!("{ID_PREFIX}{id}"))
}

/// Takes from an Exif block what the header lacks, and gives its orientation. A damaged block is passed over.
pub fn read_exif(block: &[u8], header: &mut Header) -> Option<u32> {
    let block = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
    let read = exif::Reader::new().continue_on_error(true).read_raw(block.into());
    let exif = read.or_else(|error| error.distill_partial_result(drop)).ok()?;
    let value = |tag| exif.get_field(tag, In::PRIMARY).map(|field| &field.value);
    let text = |tag| match value(tag)? {
        Value::Ascii(lines) => Some(String::from_utf8_lossy(&lines.join(&b' ')).into_owned()),
        _ => None,
    };
    let dpi = match value(Tag::XResolution) {
        Some(Value::Rational(values)) => values.first().map(Rational::to_f64),
        _ => None,
    };
    let dpi = dpi.and_then(|dpi| dpi_of(dpi, value(Tag::ResolutionUnit).and_then(|unit| unit.get_uint(0))));
    header.metadata.offer(dpi, text(Tag::Artist), text(Tag::Copyright));
    header.offer_tag("colorInteropID", tag_in_description(&text(Tag::ImageDescription).unwrap_or_default()));
    value(Tag::Orientation)?.get_uint(0)
}

/// The Exif block for an output, if there is anything to put in it.
pub fn exif_of(header: &Header) -> Result<Option<Vec<u8>>> {
    let Metadata { dpi, artist, copyright, .. } = &header.metadata;
    let texts =
        [(Tag::ImageDescription, &description_of(&header.tag)), (Tag::Artist, artist), (Tag::Copyright, copyright)];
    let texts = texts.into_iter().filter_map(|(tag, text)| Some((tag, Value::Ascii(vec![text.clone()?.into()]))));
    let resolution = dpi.iter().flat_map(|&dpi| {
        let value = |dpi: f64| Value::Rational(vec![fraction(dpi).into()]);
        let down = dpi * f64::from(header.pixel_aspect);
        [(Tag::XResolution, value(dpi)), (Tag::YResolution, value(down)), (Tag::ResolutionUnit, Value::Short(vec![2]))]
    });
    let fields: Vec<_> =
        texts.chain(resolution).map(|(tag, value)| Field { tag, ifd_num: In::PRIMARY, value }).collect();
    if fields.is_empty() {
        return Ok(None);
    }
    let (mut writer, mut block) = (exif::experimental::Writer::new(), std::io::Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut block, false).map_err(Error::new)?;
    Ok(Some(block.into_inner()))
}
