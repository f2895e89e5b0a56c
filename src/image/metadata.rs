//! What passes from an input to an output of any format besides its pixels, and the Exif block that holds it in
//! JPEG, WebP and PNG. All else, such as where a photograph was taken, is left behind.

use exif::{Field, In, Rational, Tag, Value};

use super::Header;
use crate::color::ColorTag;
use crate::{Error, Result};

pub const INCHES_PER_METRE: f64 = 1.0 / 0.0254;
/// Three texts of this length still fit one segment of a JPEG.
const MAX_TEXT_BYTES: usize = 16_000;
/// Formats with no field for an interop ID hold it in their description, after this.
const ID_PREFIX: &str = "colorInteropID=";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// Pixels per inch along a row. Down a column it is this times the pixel aspect.
    pub dpi: Option<f64>,
    pub artist: Option<String>,
    pub copyright: Option<String>,
    /// The gain that a Radiance picture's pixels have had, which leads back to physical units.
    pub exposure: Option<f64>,
}

impl Metadata {
    /// Takes each value that is sound and has not been found yet.
    pub(super) fn offer(&mut self, dpi: Option<f64>, artist: Option<String>, copyright: Option<String>) {
        let text = |text: String| {
            let text = text.replace('\0', " ");
            Some(text[..text.floor_char_boundary(MAX_TEXT_BYTES)].trim().to_string()).filter(|text| !text.is_empty())
        };
        self.dpi = self.dpi.or(dpi.filter(|dpi| (0.01..1e6).contains(dpi)));
        self.artist = self.artist.take().or(artist.and_then(text));
        self.copyright = self.copyright.take().or(copyright.and_then(text));
    }
}

/// Pixels per inch, from a resolution and its unit as TIFF and Exif give them.
pub(super) fn dpi_of(resolution: f64, unit: Option<u32>) -> Option<f64> {
    match unit {
        None | Some(2) => Some(resolution),
        Some(3) => Some(resolution * 2.54),
        _ => None,
    }
}

/// A resolution as the fraction that TIFF and Exif store.
pub(super) fn fraction(resolution: f64) -> (u32, u32) {
    ((resolution * 4000.0).round() as u32, 4000)
}

/// The tag that a file's description holds, if any.
pub(super) fn tag_in_description(description: &str) -> ColorTag {
    description.strip_prefix(ID_PREFIX).map_or(ColorTag::None, ColorTag::from_interop_id)
}

/// The description that holds a tag which neither a profile nor code points can.
pub(super) fn description_of(tag: &ColorTag) -> Option<String> {
    tag.interop_id().filter(|_| tag.space().is_none()).map(|id| format!("{ID_PREFIX}{id}"))
}

/// Takes from an Exif block what the header lacks, and gives its orientation. A damaged block is passed over.
pub(super) fn read_exif(block: &[u8], header: &mut Header) -> Option<u32> {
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
pub(super) fn exif_of(header: &Header) -> Result<Option<Vec<u8>>> {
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
