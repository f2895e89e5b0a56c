//! Chooses the layer to read: the one named, else the finished picture.

use exr::meta::attribute::SampleType;

use super::container::Container;
use super::layers::{Channel, Layer, TOP_LEVEL};
use crate::image::Content;
use crate::{Error, Result, text};

/// What renderers call the finished picture, most telling first: Blender, Arnold, Karma, RenderMan, V-Ray, Mitsuba,
/// Unreal.
const BEAUTY: &[&str] = &[
    "combined",
    "beauty",
    "rgba",
    "rgb",
    "c",
    "cf",
    "ci",
    "rgb color",
    "rgb_color",
    "image",
    "color",
    "final",
    "finalimage",
];
/// Layers that hold measurements, even in channels named for colours: the last words of their names, and the endings of
/// names that run their words together, as V-Ray's `VRayZDepth` does.
const DATA: &[(Content, &[&str], &[&str])] = &[
    (Content::Geometry, &["p", "z", "pref", "pw", "pworld", "position"], &["depth", "worldposition", "objectposition"]),
    (Content::Normals, &["n"], &["normal", "normals"]),
    (Content::Data, &["uv", "vector", "motion", "motionvector"], &["velocity"]),
    (Content::Mask, &["alpha"], &["mask", "matte"]),
];
/// Layers that number objects or materials, without the spaces and underscores in their names.
const IDS: &[&str] =
    &["id", "objectid", "materialid", "instanceid", "primid", "indexob", "indexma", "objectindex", "materialindex"];
/// Pieces of the names of lighting passes, which are never the picture when there is a choice.
const PASSES: &[&str] =
    &["ao", "occlusion", "albedo", "diff", "spec", "gloss", "emi", "shadow", "refl", "refr", "direct", "sss", "mask"];

/// Whether a layer holds no colour, by its name or by those of its channels.
pub fn is_data(layer: &Layer) -> bool {
    !layer.has_light() || data_content(layer).is_some()
}

/// What its name says that a layer holds, if that is data.
fn named_content(layer: &Layer) -> Option<Content> {
    let name = layer.last_part().to_lowercase();
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let last_word = unnumbered.rsplit(['_', ' ']).next().filter(|word| word.len() > 1).unwrap_or(&name);
    let fits = |(_, words, endings): &&(Content, &[&str], &[&str])| {
        words.contains(&last_word) || endings.iter().any(|ending| unnumbered.ends_with(ending))
    };
    is_id(&name).then_some(Content::Id).or(DATA.iter().find(fits).map(|(content, ..)| *content))
}

/// What data a layer holds, by its name or by its channels'. A lone channel of an unknown name is shown as grey light.
fn data_content(layer: &Layer) -> Option<Content> {
    let by_channels = || match &layer.channels[..] {
        [only] if only.name == "A" => Some(Content::Mask),
        [only] if only.name == "Z" => Some(Content::Geometry),
        _ => (!layer.has_light() && layer.has_axes()).then_some(Content::Data),
    };
    layer.content_of_whole.or(named_content(layer)).or_else(by_channels)
}

fn is_id(lower_case_name: &str) -> bool {
    lower_case_name.contains("crypto") || IDS.contains(&&*lower_case_name.replace(['_', ' '], ""))
}

pub fn content(container: &Container, layer: &Layer) -> Content {
    let is_uint =
        |channel: &Channel| container.parts[channel.part].channels()[channel.index].sample_type == SampleType::U32;
    match data_content(layer) {
        _ if is_data(layer) && layer.channels.iter().all(is_uint) => Content::Id,
        Some(Content::Normals) if layer.channels.len() < 3 => Content::Data,
        known => known.unwrap_or(Content::Color),
    }
}

/// One channel as a layer of its own.
fn lone(layer: &Layer, channel: &Channel) -> Layer {
    let named =
        |prefix: &str| if prefix == TOP_LEVEL { channel.name.clone() } else { format!("{prefix}.{}", channel.name) };
    let content_of_whole =
        data_content(layer).filter(|_| named_content(layer).is_some() || layer.channels.len() > 1 && layer.has_axes());
    Layer {
        name: named(&layer.name),
        stem: named(&layer.stem),
        channels: vec![channel.clone()],
        content_of_whole,
        ..layer.clone()
    }
}

/// Layers that hold every channel once: those that can be read whole, and a lone one for each channel that is left over.
pub fn readable(layers: &[Layer]) -> Vec<Layer> {
    let of_layer = |layer: &Layer| {
        let roles = layer.roles().ok();
        let is_left =
            |channel: &&Channel| roles.as_ref().is_none_or(|roles| roles.channels().all(|(_, own)| own != *channel));
        let left: Vec<Layer> = layer.channels.iter().filter(is_left).map(|channel| lone(layer, channel)).collect();
        roles.map(|_| layer.clone()).into_iter().chain(left)
    };
    layers.iter().flat_map(of_layer).collect()
}

pub fn choose(container: &Container, layers: &[Layer], wanted: Option<&str>) -> Result<Layer> {
    if layers.is_empty() {
        return Err(
            Error::new("deep data is not supported").hint("flatten it first: oiiotool FILE --flatten -o flat.exr")
        );
    }
    match wanted {
        Some(name) => by_name(container, layers, name),
        None => beauty(layers).cloned().ok_or_else(|| {
            Error::new("no layer is clearly the finished picture")
                .hint(format!("choose one with --layer: {}", names(layers)))
        }),
    }
}

fn names(layers: &[Layer]) -> String {
    text::list(layers.iter().map(|layer| &layer.name))
}

fn only<'a>(mut layers: impl Iterator<Item = &'a Layer>) -> Option<&'a Layer> {
    layers.next().filter(|_| layers.next().is_none())
}

fn beauty(layers: &[Layer]) -> Option<&Layer> {
    let in_view = || layers.iter().filter(|layer| layer.other_view.is_none());
    let colour = || in_view().filter(|layer| (layer.has_rgb() || layer.has_chroma()) && !is_data(layer));
    let by_usual_name = || {
        let named = |usual: &'static str| colour().filter(move |layer| layer.last_part().eq_ignore_ascii_case(usual));
        let usual = BEAUTY.iter().find(|usual| named(usual).next().is_some())?;
        // Blender stores its compositor's result beside the view layers that went into it.
        Some(only(named(usual)).or_else(|| only(named(usual).filter(|layer| layer.stem.starts_with("Composite.")))))
    };
    let first_part = || {
        let is_pass = |layer: &Layer| PASSES.iter().any(|pass| layer.stem.to_lowercase().contains(pass));
        colour().next().filter(|layer| layer.named_by_part && layer.channels[0].part == 0 && !is_pass(layer))
    };
    if let Some(top_level) = colour().find(|layer| layer.stem == TOP_LEVEL) {
        return Some(top_level);
    }
    by_usual_name().unwrap_or_else(|| {
        in_view()
            .find(|layer| layer.stem == TOP_LEVEL && layer.has_light())
            .or_else(first_part)
            .or_else(|| only(colour()))
            .or_else(|| only(in_view().filter(|layer| !is_data(layer))))
            .or_else(|| only(in_view()))
    })
}

/// Finds a layer, or failing that a lone channel, by its full name, else by its last parts.
fn by_name(container: &Container, layers: &[Layer], wanted: &str) -> Result<Layer> {
    let lone_channels: Vec<Layer> =
        layers.iter().flat_map(|layer| layer.channels.iter().map(|channel| lone(layer, channel))).collect();
    let suffix = format!(".{}", wanted.to_lowercase());
    let ends_so = |name: &str| format!(".{}", name.to_lowercase()).ends_with(&suffix);
    let in_part_so_named = |layer: &Layer| {
        container.parts[layer.channels[0].part].attributes.text("name").is_some_and(|name| name == wanted)
    };
    type Search<'a> = (&'a [Layer], &'a dyn Fn(&Layer) -> bool);
    let searches: [Search; 7] = [
        (layers, &|layer| layer.name == wanted),
        (&lone_channels, &|layer| layer.name == wanted),
        (layers, &|layer| layer.other_view.is_none() && ends_so(&layer.stem)),
        (layers, &|layer| ends_so(&layer.name)),
        (layers, &in_part_so_named),
        // `Z` means a depth layer's only channel, rather than a normal's third.
        (layers, &|layer| layer.other_view.is_none() && matches!(&layer.channels[..], [only] if ends_so(&only.name))),
        (&lone_channels, &|layer| ends_so(&layer.name)),
    ];
    for (candidates, matches) in searches {
        match &candidates.iter().filter(|layer| matches(layer)).cloned().collect::<Vec<_>>()[..] {
            [] => {}
            [layer] => return Ok(layer.clone()),
            several => {
                return Err(Error::new(format!("`{wanted}` fits several layers"))
                    .hint(format!("give a full name: {}", names(several))));
            }
        }
    }
    // The name of a view stands for its finished picture, and after a dot for that view of a layer.
    let in_view =
        |view: &str, layer: &Layer| layer.default_view.as_deref().or(layer.other_view.as_deref()) == Some(view);
    let stem = wanted.rsplit_once('.').map(|(stem, _)| stem).or(beauty(layers).map(|layer| &*layer.stem));
    let view = wanted.rsplit('.').next().unwrap_or(wanted);
    if let Some(layer) = layers.iter().find(|layer| Some(&*layer.stem) == stem && in_view(view, layer)) {
        return Ok(layer.clone());
    }
    Err(Error::new(format!("there is no layer `{wanted}`"))
        .hint(text::suggest(wanted, layers.iter().map(|layer| &layer.name))))
}
