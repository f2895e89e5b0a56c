//! The attributes that say what a part's numbers are, and who made it.

use exr::meta::attribute::{AttributeValue, Chromaticities, EnvironmentMap};

use super::attributes::Attributes;
use crate::color::{ColorSpace, ColorTag, Primaries, Transfer};
use crate::image::{Header, Metadata};

pub const INTEROP_ID: &str = "colorInteropID";
pub const CHROMATICITIES: &str = "chromaticities";
const ACES_FLAG: &str = "acesImageContainerFlag";
const OIIO: &str = "oiio:ColorSpace";
/// Where renderers name their colour space, in the words of their own OpenColorIO config.
const RENDERERS: [&str; 2] = ["arnold/color_space", "unreal/colorSpace/destination"];
/// What renderers put there when they mean "whatever I rendered in".
const NO_NAME: [&str; 6] = ["", "auto", "linear", "raw", "scene_linear", "working color space"];

/// Whether an attribute says anything of colour.
pub fn is_of_color(name: &str) -> bool {
    [INTEROP_ID, CHROMATICITIES, ACES_FLAG, OIIO, "adoptedNeutral"].contains(&name) || RENDERERS.contains(&name)
}

/// Offers the header the tags of its `own` part, and then those of the `first`, which speak for the whole file.
pub fn read(own: &Attributes, first: &Attributes, header: &mut Header) {
    let get = |name: &str| own.get(name).or_else(|| first.get(name));
    let text = |name: &str| own.text(name).or_else(|| first.text(name));
    let by_id = ColorTag::from_interop_id(&text(INTEROP_ID).unwrap_or_default());
    if matches!(get(ACES_FLAG), Some(AttributeValue::I32(1))) && by_id != ColorTag::Data {
        header.offer_tag(ACES_FLAG, ColorTag::of(ColorSpace::linear(Primaries::AP0)));
    }
    header.offer_tag(INTEROP_ID, by_id);
    if let Some(AttributeValue::Chromaticities(tag)) = get(CHROMATICITIES) {
        let xy = [tag.red, tag.green, tag.blue, tag.white].map(|xy| [xy.x().into(), xy.y().into()]);
        header.offer_tag(
            CHROMATICITIES,
            Primaries::from_file(xy).map(ColorSpace::linear).map_or(ColorTag::None, ColorTag::of),
        );
    }
    // OpenImageIO leaves an encoded space's name on pixels that have since been made linear.
    let named = text(OIIO).and_then(|name| ColorSpace::by_usual_name(&name));
    header
        .offer_tag(OIIO, named.filter(|space| space.transfer == Transfer::Linear).map_or(ColorTag::None, ColorTag::of));
    for attribute in RENDERERS {
        let name = text(attribute).filter(|name| !NO_NAME.contains(&&*name.to_lowercase()));
        header.offer_tag(attribute, name.map_or(ColorTag::None, ColorTag::Name));
    }

    let number = |name: &str| get(name)?.to_f32().ok().filter(|number| number.is_normal() && *number > 0.0);
    header.pixel_aspect = number("pixelAspectRatio").unwrap_or(1.0);
    header.metadata.offer(number("xDensity").map(Into::into), text("Artist"), text("owner"));
    header.wraps = matches!(get("envmap"), Some(AttributeValue::EnvironmentMap(EnvironmentMap::LatitudeLongitude)));
}

/// Sets the interop ID, or removes it if the tag has none.
pub fn set_id(attributes: &mut Attributes, tag: &ColorTag) {
    match tag.interop_id() {
        Some(id) => attributes.set_text(INTEROP_ID, &id),
        None => *attributes = attributes.filtered(|name| name != INTEROP_ID),
    }
}

pub fn set_chromaticities(attributes: &mut Attributes, primaries: Primaries) {
    let [red, green, blue, white] = primaries.0.map(|[x, y]| (x as f32, y as f32).into());
    attributes.set(CHROMATICITIES, AttributeValue::Chromaticities(Chromaticities { red, green, blue, white }));
}

pub fn set_metadata(attributes: &mut Attributes, Metadata { dpi, artist, copyright, .. }: &Metadata) {
    dpi.iter().for_each(|&dpi| attributes.set("xDensity", AttributeValue::F32(dpi as f32)));
    for (name, text) in [("Artist", artist), ("owner", copyright)] {
        if let Some(text) = text.as_ref().filter(|_| attributes.get(name).is_none()) {
            attributes.set_text(name, text);
        }
    }
}
