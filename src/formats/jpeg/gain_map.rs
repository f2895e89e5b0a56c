//! A second picture in a JPEG, which says how much brighter an HDR screen shows each pixel. It is described both as Ultra
//! HDR 1.1 has it and as ISO 21496-1 does, and found through the Multi-Picture Format of CIPA DC-007.

use moxcms::TransferCharacteristics;
use rayon::prelude::*;

use super::segments::{EXIF, ICC_PROFILE, segment, segments};
use crate::pixels::{Layout, Pixels, Sample};
use crate::{Error, Result};

/// Added to both lights, so that black has a ratio. It is Ultra HDR's default.
const OFFSET: f32 = 1.0 / 64.0;
/// ISO 21496-1 holds fractions. All of ours are over this.
const DENOMINATOR: u32 = 1 << 16;

const XMP: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const ISO: &[u8] = b"urn:iso:std:iso:ts:21496:-1\0";
const APP1: u8 = EXIF;
const APP2: u8 = ICC_PROFILE;

pub struct GainMap {
    pub pixels: Pixels,
    /// The gains of the codes 0 and 255, in stops.
    range: [f32; 2],
    /// How far above SDR white a screen must reach to show all the gain, in stops.
    headroom: f32,
}

impl GainMap {
    /// For each channel, from sRGB bytes to linear floats in the same primaries.
    pub fn between(sdr: &Pixels, hdr: &Pixels) -> Result<Self> {
        if sdr.size() != hdr.size() {
            return Err(Error::new(format!(
                "the picture is {}, and its `gain_map` texture {}",
                sdr.size(),
                hdr.size()
            ))
            .hint("give both the same size"));
        }
        let layout = Layout { size: sdr.size(), channels: 3, sample: Sample::U8 };
        let decoded: [f32; 256] =
            std::array::from_fn(|code| TransferCharacteristics::Srgb.linearize(code as f64 / 255.0) as f32 + OFFSET);
        let light = |y: usize, channel: usize| {
            bytemuck::cast_slice::<u8, f32>(hdr.line(y, channel)).iter().map(|light| light.max(0.0))
        };
        let ratios = |y: usize, channel: usize| {
            light(y, channel)
                .zip(sdr.line(y, channel))
                .map(|(light, &code)| (light + OFFSET) / decoded[usize::from(code)])
        };
        let widest = |[least, most, peak]: [f32; 3], other: [f32; 3]| {
            [least.min(other[0]), most.max(other[1]), peak.max(other[2])]
        };
        let of_row = |y| {
            (0..3)
                .flat_map(|channel| ratios(y, channel).zip(light(y, channel)))
                .fold([1.0; 3], |known, (ratio, light)| widest(known, [ratio, ratio, light]))
        };
        let extremes = (0..layout.size.height).into_par_iter().map(of_row).reduce(|| [1.0; 3], widest);
        // Readers refuse a range of nothing.
        let [least, most, peak] = extremes.map(|ratio| (ratio.log2() * 1024.0).round() / 1024.0);
        let (range, headroom) = ([least, most.max(0.01)], peak.clamp(0.01, most.max(0.01)));
        let scale = 255.0 / (range[1] - range[0]);
        let pixels = Pixels::from_rows(sdr.pool(), layout, |y, row| {
            let codes = (0..3)
                .flat_map(|channel| ratios(y, channel))
                .map(|ratio| ((ratio.log2() - range[0]) * scale + 0.5) as u8);
            row.iter_mut().zip(codes).for_each(|(stored, code)| *stored = code);
        })?;
        Ok(Self { pixels, range, headroom })
    }

    /// Describes the map in its own JPEG and in that of the picture, and appends the one to the other.
    pub fn attach(&self, picture: &mut Vec<Vec<u8>>, mut own: Vec<Vec<u8>>) {
        let (Self { range: [least, most], headroom, .. }, length) =
            (self, |pieces: &[Vec<u8>]| pieces.iter().map(Vec::len).sum::<usize>());
        let described = xmp(&format!(
            "hdrgm:GainMapMin=\"{least}\" hdrgm:GainMapMax=\"{most}\" hdrgm:Gamma=\"1\" hdrgm:OffsetSDR=\"{OFFSET}\" \
             hdrgm:OffsetHDR=\"{OFFSET}\" hdrgm:HDRCapacityMin=\"0\" hdrgm:HDRCapacityMax=\"{headroom}\" \
             hdrgm:BaseRenditionIsHDR=\"False\">"
        ));
        // After two versions of 0: one set of values for all channels, applied in the picture's own colour space.
        let fractions = [0.0, *headroom, *least, *most, 1.0, OFFSET, OFFSET]
            .map(|value| [((value * DENOMINATOR as f32).round() as i32).to_be_bytes(), DENOMINATOR.to_be_bytes()]);
        let iso = segment(APP2, &[ISO, &[0, 0, 0, 0, 0x40], fractions.as_flattened().as_flattened()].concat());
        let place = after_identification(&own[0]);
        own[0].splice(place..place, [described, iso].concat());

        let item = |attributes: &str| {
            format!(
                "<rdf:li rdf:parseType=\"Resource\"><Container:Item Item:Mime=\"image/jpeg\" {attributes}/></rdf:li>"
            )
        };
        let directory = xmp(&format!(
            "xmlns:Container=\"http://ns.google.com/photos/1.0/container/\" \
             xmlns:Item=\"http://ns.google.com/photos/1.0/container/item/\">\
             <Container:Directory><rdf:Seq>{}{}</rdf:Seq></Container:Directory>",
            item("Item:Semantic=\"Primary\""),
            item(&format!("Item:Semantic=\"GainMap\" Item:Length=\"{}\"", length(&own))),
        ));
        let (place, head) =
            (after_identification(&picture[0]), [directory, segment(APP2, &[ISO, &[0; 4]].concat())].concat());
        let first_length = length(picture) + head.len() + picture_index(0, 0, 0).len();
        // Offsets count from the byte order mark, which follows the marker, the length and the name.
        let index = picture_index(first_length, length(&own), first_length - (place + head.len() + 8));
        picture[0].splice(place..place, [head, index].concat());
        picture.append(&mut own);
    }
}

/// Where a file's JFIF and Exif segments end. They must come first.
fn after_identification(file: &[u8]) -> usize {
    segments(file).take_while(|(marker, _)| matches!(marker, 0xe0 | 0xe1)).last().map_or(2, |(_, payload)| payload.end)
}

/// A segment with one description, of which `rest` is the further attributes, the `>` and the content.
fn xmp(rest: &str) -> Vec<u8> {
    let packet = format!(
        "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
         <rdf:Description rdf:about=\"\" xmlns:hdrgm=\"http://ns.adobe.com/hdr-gain-map/1.0/\" hdrgm:Version=\"1.0\" {rest}\
         </rdf:Description></rdf:RDF></x:xmpmeta>"
    );
    segment(APP1, &[XMP, packet.as_bytes()].concat())
}

/// The MP Index of two pictures of these lengths.
fn picture_index(first_length: usize, second_length: usize, second_offset: usize) -> Vec<u8> {
    const UNDEFINED: u32 = 7;
    const LONG: u32 = 4;
    const PRIMARY_PICTURE: u32 = 0x03_0000;
    /// Past the byte order, the three tags and the link to a next directory.
    const ENTRIES_OFFSET: u32 = 8 + 2 + 3 * 12 + 4;
    let version = [0xb000 << 16 | UNDEFINED, 4, u32::from_be_bytes(*b"0100")];
    let (count, entries) = ([0xb001 << 16 | LONG, 1, 2], [0xb002 << 16 | UNDEFINED, 32, ENTRIES_OFFSET]);
    let pictures = [PRIMARY_PICTURE, first_length as u32, 0, 0, 0, second_length as u32, second_offset as u32, 0];
    let words = [&version[..], &count, &entries, &[0], &pictures].concat().into_iter().flat_map(u32::to_be_bytes);
    segment(APP2, &b"MPF\0MM\0*\0\0\0\x08\0\x03".iter().copied().chain(words).collect::<Vec<_>>())
}
