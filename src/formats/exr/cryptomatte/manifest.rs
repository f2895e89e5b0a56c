//! Finds a file's Cryptomattes, and the names that each knows.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::sync::Arc;

use serde::Serialize;

use crate::formats::exr::container::Container;
use crate::formats::exr::layers::{self, Channel, Layer};
use crate::formats::source::Source;
use crate::{Error, Result, text_file};

/// That of a million long names.
const MAX_MANIFEST_BYTES: u64 = 1 << 28;

pub struct Cryptomatte {
    pub name: String,
    /// The channels of each rank: an ID, and how much of the pixel it covers.
    pub ranks: Vec<[Channel; 2]>,
    /// The bits of each name's ID. A file need not have a manifest.
    pub manifest: Result<Option<BTreeMap<String, u32>>>,
}

/// What `info` tells of one.
#[derive(Clone, Debug, Serialize)]
pub struct CryptomatteInfo {
    pub layer: String,
    pub names: Vec<String>,
    /// Why its names are not known, if they are not.
    pub note: Option<String>,
}

pub fn cryptomatte_info(source: &Arc<Source>, path: &Path) -> Result<Vec<CryptomatteInfo>> {
    let container = Container::open(source)?;
    let info = |Cryptomatte { name, manifest, .. }| match manifest {
        Ok(Some(ids)) => CryptomatteInfo { layer: name, names: ids.into_keys().collect(), note: None },
        Ok(None) => CryptomatteInfo { layer: name, names: Vec::new(), note: Some("it has no manifest".into()) },
        Err(error) => CryptomatteInfo { layer: name, names: Vec::new(), note: Some(error.to_string()) },
    };
    Ok(all(&container, &layers::of(&container), path).into_iter().map(info).collect())
}

/// Those of the file at `path` whose ranks are there.
pub fn all(container: &Container, layers: &[Layer], path: &Path) -> Vec<Cryptomatte> {
    let mut found: Vec<Cryptomatte> = Vec::new();
    for attributes in container.parts.iter().map(|part| &part.attributes) {
        for key in attributes.names().filter(|key| key.starts_with("cryptomatte/")) {
            let Some((stem, name)) = key.strip_suffix("/name").zip(attributes.text(&key)) else { continue };
            let ranks = ranks(layers, &name);
            if !ranks.is_empty() && found.iter().all(|known| known.name != name) {
                let [embedded, beside] = ["manifest", "manif_file"]
                    .map(|own| attributes.text(&format!("{stem}/{own}")).filter(|text| !text.is_empty()));
                let json = embedded.map(Ok).or_else(|| beside.map(|name| side_car(path, name.as_ref())));
                found.push(Cryptomatte { name, ranks, manifest: json.map(|json| ids(&json?)).transpose() });
            }
        }
    }
    found
}

/// The layers `NAME00`, `NAME01` and so on hold two ranks each.
fn ranks(layers: &[Layer], name: &str) -> Vec<[Channel; 2]> {
    let is_own = |layer: &&Layer| {
        let unnumbered = layer
            .stem
            .strip_suffix(|c: char| c.is_ascii_digit())
            .and_then(|stem| stem.strip_suffix(|c: char| c.is_ascii_digit()));
        layer.other_view.is_none() && unnumbered.is_some_and(|stem| stem == name || stem.ends_with(&format!(".{name}")))
    };
    let pairs = |layer: &Layer| {
        let roles = layer.roles().ok().filter(|roles| !roles.is_grey())?;
        let [red, green, blue] = roles.colour;
        Some([red.zip(green), blue.zip(roles.alpha)].into_iter().flatten().map(<[Channel; 2]>::from))
    };
    layers.iter().filter(is_own).filter_map(pairs).flatten().collect()
}

fn side_car(image: &Path, name: &Path) -> Result<String> {
    if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(Error::new(format!("its manifest {} does not lie beside it or below", name.display()))
            .hint("have the renderer embed the manifest"));
    }
    let path = image.with_file_name(name);
    text_file::read(&path, MAX_MANIFEST_BYTES)
        .map_err(|error| error.context(format_args!("its manifest {}", path.display())))
}

fn ids(json: &str) -> Result<BTreeMap<String, u32>> {
    let unsound =
        |cause: String| Error::new(format!("its Cryptomatte manifest is not sound: {cause}")).hint("render it again");
    let hexadecimal: BTreeMap<String, String> =
        serde_json::from_str(json).map_err(|error| unsound(error.to_string()))?;
    let id = |(name, digits): (String, String)| {
        Ok((name, u32::from_str_radix(&digits, 16).map_err(|error| unsound(error.to_string()))?))
    };
    hexadecimal.into_iter().map(id).collect()
}
