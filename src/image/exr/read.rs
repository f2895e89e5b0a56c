//! Reads one layer.

use std::sync::Arc;

use exr::meta::attribute::AttributeValue;
use serde::Serialize;

use super::attributes::Attributes;
use super::container::Container;
use super::decode::Decoder;
use super::layers::{self, Roles};
use super::{beauty, chroma, sample_of};
use crate::color::{ColorSpace, ColorState, Primaries};
use crate::image::{Header, Layout, Pixels, ReadOptions, Rect, Sample, Size, Source, Survey};
use crate::{Error, Result};

/// Where in which EXR an image came from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub(super) container: Arc<Container>,
    pub(super) roles: Roles,
    pub(super) chroma: bool,
    /// What the other layers are in.
    pub(super) space: Option<ColorSpace>,
    pub(super) data_window: Rect,
    pub(super) max_pixels: u64,
    /// Whether the layer holds measurements, such as depth, rather than light.
    pub is_data: bool,
    pub is_only_layer: bool,
    /// Whether the image is known to hold just what was read.
    pub is_untouched: bool,
}

pub fn read(source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
    let (layout, header) = describe(source, options)?;
    let origin @ Origin { container, roles, chroma, .. } = header.exr.as_ref().expect("it describes an EXR");
    let pixels = match chroma {
        false => Decoder::new(origin)?.decode(layout)?,
        true if container.multipart => {
            return Err(Error::new("luminance and chroma are read only from a file of one part")
                .hint("split it first: exrmultipart -separate -i FILE -o part"));
        }
        true => chroma::read(container, roles, header.color.primaries(), layout)?,
    };
    Ok((pixels, header))
}

/// What the headers say of the layer that would be read.
pub fn describe(source: &Arc<Source>, options: &ReadOptions) -> Result<(Layout, Header)> {
    let container = Container::open(source)?;
    let layers = layers::of(&container);
    let layer = beauty::choose(&container, &layers, options.layer.as_deref())?;
    let roles = layer.roles();
    let parts = roles.parts();
    let first = &container.parts[*parts.first().expect("a layer has channels")];
    let data_window =
        parts.iter().map(|&part| container.parts[part].data_window()).fold(first.data_window(), Rect::union);
    first.display_window().size.within(options.max_pixels)?;
    let samples = roles
        .channels()
        .map(|(_, channel)| sample_of(container.parts[channel.part].channels()[channel.index].sample_type));
    let layout = Layout {
        size: data_window.size.within(options.max_pixels)?,
        channels: 3 + usize::from(roles.alpha.is_some()),
        sample: samples.max().unwrap_or(Sample::F32),
    };
    let (color, color_origin) = color_of(&first.attributes, &container.parts[0].attributes);

    let pixel_aspect = first.attributes.get("pixelAspectRatio").and_then(|aspect| aspect.to_f32().ok());
    let header = Header {
        data_window,
        display_window: first.display_window(),
        pixel_aspect: pixel_aspect.filter(|aspect| aspect.is_normal() && *aspect > 0.0).unwrap_or(1.0),
        color,
        color_origin,
        declares_alpha: roles.alpha.is_some(),
        survey: Survey::default(),
        layer: Some(layer.name.clone()),
        details: vec![("compression", first.header.compression.to_string().replace(" compression", ""))],
        exr: Some(Origin {
            roles,
            chroma: layer.has_chroma(),
            space: options.space.or(color.space),
            data_window,
            max_pixels: options.max_pixels,
            is_data: beauty::is_data(&layer),
            is_only_layer: layers.len() == 1,
            is_untouched: false,
            container: Arc::new(container),
        }),
    };
    Ok((layout, header))
}

/// The colour tags of a part. Those that it lacks it takes from the file's first part.
fn color_of(own: &Attributes, first: &Attributes) -> (ColorState, &'static str) {
    let id = own.text("colorInteropID").or_else(|| first.text("colorInteropID")).unwrap_or_default();
    if let Some(space) = ColorSpace::from_interop_id(&id) {
        return (
            ColorState { display_light: id.ends_with("_display"), ..ColorState::premultiplied(space) },
            "colorInteropID",
        );
    }
    let primaries = match own.get("chromaticities").or_else(|| first.get("chromaticities")) {
        Some(AttributeValue::Chromaticities(tag)) => {
            Primaries::from_file([tag.red, tag.green, tag.blue, tag.white].map(|xy| [xy.x().into(), xy.y().into()]))
        }
        _ => None,
    };
    let named = own.text("oiio:ColorSpace").and_then(|name| name.parse::<ColorSpace>().ok());
    let (space, origin) = match (primaries, named.filter(|space| *space == ColorSpace::linear(space.primaries))) {
        (Some(primaries), _) => (ColorSpace::linear(primaries), "chromaticities"),
        (None, Some(space)) => (space, "oiio:ColorSpace"),
        (None, None) => (ColorSpace::LINEAR_REC709, "assumed"),
    };
    (ColorState::premultiplied(space), origin)
}

#[derive(Clone, Debug, Serialize)]
pub struct LayerInfo {
    pub name: String,
    pub channels: Vec<String>,
}

/// What the headers alone tell.
pub struct Contents {
    pub size: Size,
    pub layers: Vec<LayerInfo>,
    /// Why no layer would be read unless one is named.
    pub no_default: Option<Error>,
}

pub fn contents(source: &Arc<Source>) -> Result<Contents> {
    let container =
        crate::error::contain(|| Container::open(source)).map_err(|error| error.hint(crate::image::reader::DAMAGED))?;
    let layers = layers::of(&container);
    Ok(Contents {
        size: container.parts[0].display_window().size,
        no_default: beauty::choose(&container, &layers, None).err(),
        layers: layers
            .into_iter()
            .map(|layer| LayerInfo {
                name: layer.name,
                channels: layer.channels.into_iter().map(|channel| channel.name).collect(),
            })
            .collect(),
    })
}
