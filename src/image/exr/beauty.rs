//! Chooses the layer to read: the one named, else the finished picture.

use super::container::Container;
use super::layers::{Layer, TOP_LEVEL};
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
/// Layers that hold measurements, even in channels named for colours.
const DATA: &[&str] =
    &["n", "p", "z", "uv", "normal", "normals", "position", "depth", "vector", "velocity", "motion", "motionvector"];
/// Pieces of the names of lighting passes, which are never the picture when there is a choice.
const PASSES: &[&str] =
    &["ao", "occlusion", "albedo", "diff", "spec", "gloss", "emi", "shadow", "refl", "refr", "direct", "sss", "mask"];

/// Whether a layer holds numbers that no colour conversion should touch.
pub fn is_data(layer: &Layer) -> bool {
    let name = layer.last_part().to_lowercase();
    !layer.has_light() || DATA.contains(&&*name) || name.contains("crypto")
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
    let in_view = || layers.iter().filter(|layer| layer.in_default_view);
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
    let lone_channels: Vec<Layer> = layers
        .iter()
        .flat_map(|layer| {
            layer.channels.iter().map(|channel| {
                let name = if layer.name == TOP_LEVEL {
                    channel.name.clone()
                } else {
                    format!("{}.{}", layer.name, channel.name)
                };
                Layer { stem: name.clone(), name, channels: vec![channel.clone()], ..*layer }
            })
        })
        .collect();
    let suffix = format!(".{}", wanted.to_lowercase());
    let ends_so = |name: &str| format!(".{}", name.to_lowercase()).ends_with(&suffix);
    let in_part_so_named = |layer: &Layer| {
        container.parts[layer.channels[0].part].attributes.text("name").is_some_and(|name| name == wanted)
    };
    type Search<'a> = (&'a [Layer], &'a dyn Fn(&Layer) -> bool);
    let searches: [Search; 7] = [
        (layers, &|layer| layer.name == wanted),
        (&lone_channels, &|layer| layer.name == wanted),
        (layers, &|layer| layer.in_default_view && ends_so(&layer.stem)),
        (layers, &|layer| ends_so(&layer.name)),
        (layers, &in_part_so_named),
        // `Z` means a depth layer's only channel, rather than a normal's third.
        (layers, &|layer| layer.in_default_view && matches!(&layer.channels[..], [only] if ends_so(&only.name))),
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
    Err(Error::new(format!("there is no layer `{wanted}`"))
        .hint(text::suggest(wanted, layers.iter().map(|layer| &layer.name))))
}
