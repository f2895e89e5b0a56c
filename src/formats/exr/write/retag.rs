//! Brings the colour attributes of a file that is being written into line with the image's tag.

use super::part::WrittenPart;
use crate::color::{ColorTag, Foreign};
use crate::formats::exr::attributes::Attributes;
use crate::formats::exr::origin::Origin;
use crate::formats::exr::tags::{CHROMATICITIES, INTEROP_ID, is_of_color, set_chromaticities, set_id};
use crate::image::{Header, Provenance};

/// For a file that holds only the image.
pub fn alone(attributes: &mut Attributes, header: &Header) {
    match Origin::of(header).zip(header.provenance.as_ref()) {
        Some((origin, read)) if read.tag.as_ref() == Some(&header.tag) => {
            attributes.inherit(origin.container.parts[0].attributes.filtered(is_of_color));
        }
        _ => {
            *attributes = attributes.filtered(|name| !is_of_color(name));
            set_id(attributes, &header.tag);
        }
    }
    if let Some(space) = header.tag.space() {
        set_id(attributes, &header.tag);
        set_chromaticities(attributes, space.primaries);
    }
    if header.tag == ColorTag::Data {
        *attributes = attributes.filtered(|name| name == INTEROP_ID || !is_of_color(name));
    }
}

/// For a file that keeps other layers, which are in the image's colour space. At most, the image has become display
/// light, or the user has overruled the file's tags.
pub fn among_other_layers(parts: &mut [WrittenPart], header: &Header, origin: &Origin, read: &Provenance) {
    // The file's tags speak of its layers of light, whatever has become of a layer of data.
    let Some(space) = header.tag.space().filter(|_| read.meaning.1 != Some(Foreign::Data)) else { return };
    if read.tag.is_none() {
        // OpenEXR demands the same chromaticities in every part.
        let had_chromaticities = parts[0].attributes.get(CHROMATICITIES).is_some();
        for part in parts.iter_mut() {
            let (is_copy, attributes) = (part.is_copy(), &mut part.attributes);
            let is_data = is_copy && attributes.text(INTEROP_ID) == ColorTag::Data.interop_id();
            *attributes = attributes.filtered(|name| !is_of_color(name));
            set_id(attributes, &if is_data { ColorTag::Data } else { ColorTag::of(space) });
            if had_chromaticities || origin.container.parts.len() == 1 {
                set_chromaticities(attributes, space.primaries);
            }
        }
    }
    let Some(id) = header.tag.interop_id().filter(|_| !origin.shares_tags && read.tag.as_ref() != Some(&header.tag))
    else {
        return;
    };
    // Parts with no ID take the first part's, so they are given what that was.
    let inherited = parts[0].attributes.text(INTEROP_ID).unwrap_or_else(|| "unknown".into());
    let is_first_changed = !parts[0].is_copy();
    for part in parts {
        let (is_copy, attributes) = (part.is_copy(), &mut part.attributes);
        if !is_copy {
            attributes.set_text(INTEROP_ID, &id);
        } else if is_first_changed && attributes.get(INTEROP_ID).is_none() {
            attributes.set_text(INTEROP_ID, &inherited);
        }
    }
}
