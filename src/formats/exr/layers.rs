//! Groups a file's channels into layers, whichever way its renderer spread them over names and parts.

use std::collections::{BTreeSet, HashMap, HashSet};

use exr::meta::attribute::AttributeValue;

use super::attributes::decode;
use super::container::{Container, Part};
use crate::image::Content;
use crate::{Error, Result, text};

/// What the layer with no name of its own is called.
pub const TOP_LEVEL: &str = "rgba";

/// The names of channels that stand for red, green and blue in a layer that has none of those. The third may be missing.
const VECTORS: [[&str; 3]; 5] = [["Y", "RY", "BY"], ["X", "Y", "Z"], ["U", "V", "W"], ["S", "T", "P"], ["0", "1", "2"]];

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub part: usize,
    /// Its place among the part's channels.
    pub index: usize,
    /// The last part of its name, such as `R`.
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub name: String,
    /// The name without its view.
    pub stem: String,
    /// Its view, unless that is the default one.
    pub other_view: Option<String>,
    /// The name of the default view, if it is in that.
    pub default_view: Option<String>,
    /// For a lone channel of a layer of data, what that layer holds.
    pub content_of_whole: Option<Content>,
    /// Whether the name is only that of a part, whose channels are plain `R`, `G` and `B`.
    pub named_by_part: bool,
    pub channels: Vec<Channel>,
}

/// Which channels make the picture.
#[derive(Clone, Debug)]
pub struct Roles {
    /// Red, green and blue; a missing one is black, and a lone channel stands three times.
    pub colour: [Option<Channel>; 3],
    pub alpha: Option<Channel>,
}

impl Roles {
    pub fn channels(&self) -> impl Iterator<Item = (usize, &Channel)> {
        self.colour
            .iter()
            .chain([&self.alpha])
            .enumerate()
            .filter_map(|(role, channel)| Some((role, channel.as_ref()?)))
    }

    pub fn parts(&self) -> BTreeSet<usize> {
        self.channels().map(|(_, channel)| channel.part).collect()
    }

    /// How many of red, green and blue there are.
    pub fn components(&self) -> usize {
        if self.is_grey() { 1 } else { 2 + usize::from(self.colour[2].is_some()) }
    }

    pub fn is_grey(&self) -> bool {
        self.colour[0] == self.colour[1] && self.colour[1] == self.colour[2]
    }
}

impl Layer {
    fn find(&self, names: &[&str]) -> Option<Channel> {
        names
            .iter()
            .find_map(|name| self.channels.iter().find(|channel| bare(&channel.name).eq_ignore_ascii_case(name)))
            .cloned()
    }

    fn rgb(&self) -> [Option<Channel>; 3] {
        [["R", "red"], ["G", "green"], ["B", "blue"]].map(|names| self.find(&names))
    }

    pub fn has_rgb(&self) -> bool {
        self.rgb().iter().all(Option::is_some)
    }

    pub fn has_chroma(&self) -> bool {
        !self.has_rgb() && ["Y", "RY", "BY"].iter().all(|name| self.find(&[name]).is_some())
    }

    /// Whether it has any colour or luminance channel.
    pub fn has_light(&self) -> bool {
        self.rgb().iter().any(Option::is_some) || (self.find(&["Y"]).is_some() && self.find(&["X"]).is_none())
    }

    /// Whether a channel is named as a coordinate is.
    pub fn has_axes(&self) -> bool {
        self.find(&["X", "Z", "U", "S", "0"]).is_some()
    }

    pub fn last_part(&self) -> &str {
        self.stem.rsplit('.').next().unwrap_or_default()
    }

    /// Fails if the names of several channels do not tell which is which.
    pub fn roles(&self) -> Result<Roles> {
        // The fourth component of a vector rides in the place of alpha.
        let fourth = self.find(&["W"]).filter(|_| ["X", "Y", "Z"].iter().all(|name| self.find(&[name]).is_some()));
        let alpha = fourth.or_else(|| self.find(&["A", "alpha"]));
        let vector = |names: [&str; 3]| {
            Some(names.map(|name| self.find(&[name]))).filter(|found| found[..2].iter().all(Option::is_some))
        };
        let others: Vec<&Channel> = self.channels.iter().filter(|channel| Some(*channel) != alpha.as_ref()).collect();
        let colour = Some(self.rgb())
            .filter(|rgb| rgb.iter().any(Option::is_some))
            .or_else(|| VECTORS.into_iter().find_map(vector))
            .or_else(|| self.find(&["Y", "Z"]).map(|lone| [Some(lone), None, None]))
            .or_else(|| (others.len() < 2).then(|| [others.first().copied().cloned(), None, None]));
        let mut colour = colour.ok_or_else(|| {
            Error::new(format!("nothing tells which channel of the layer `{}` is red, green or blue", self.name))
                .hint(format!("choose one with --layer: {}", text::list(others.iter().map(|channel| &channel.name))))
        })?;
        match &colour.iter().flatten().cloned().collect::<Vec<_>>()[..] {
            [] => return Ok(Roles { colour: std::array::from_fn(|_| alpha.clone()), alpha: None }),
            [lone] => colour = std::array::from_fn(|_| Some(lone.clone())),
            _ => {}
        }
        Ok(Roles { colour, alpha })
    }
}

/// The layers of the flat parts, in the file's order.
pub fn of(container: &Container) -> Vec<Layer> {
    let mut layers: Vec<Layer> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    let flat_parts = || container.parts.iter().enumerate().filter(|(_, part)| !part.deep);
    let first_view = flat_parts().find_map(|(_, part)| part.attributes.text("view"));
    let parts_are_layers = container.parts.len() > 1 && !is_one_layer_in_pieces(container);
    for (part_index, part) in flat_parts() {
        let naming = Naming::new(part, first_view.as_deref(), parts_are_layers);
        let full_names: Vec<String> = part.channels().iter().map(|channel| decode(&channel.name)).collect();
        let names = full_names.iter().map(|name| name.to_lowercase()).collect();
        for (index, full_name) in full_names.iter().enumerate() {
            let (prefix, name) = split(full_name, &names);
            let layer = naming.layer(prefix);
            let place = *places.entry(layer.name.clone()).or_insert(layers.len());
            if place == layers.len() {
                layers.push(layer);
            }
            layers[place].channels.push(Channel { part: part_index, index, name: name.into() });
        }
    }
    layers
}

/// A channel's name without the brackets that some renderers put round it, as in `[red]`.
fn bare(name: &str) -> &str {
    name.trim_start_matches('[').trim_end_matches(']')
}

/// A channel's layer and its own name. They are joined by a dot, or by an underscore as in `beauty_R`, which counts
/// only if the part's `names`, in lower case, hold a whole set of that kind.
fn split<'a>(full_name: &'a str, names: &HashSet<String>) -> (&'a str, &'a str) {
    let is_in_set = |&(prefix, name): &(&str, &str)| {
        let sets: [&[&str]; 3] = [&["r", "g", "b", "a"], &["red", "green", "blue", "alpha"], &["x", "y", "z"]];
        let has = |member: &&str| names.contains(&format!("{}_{member}", prefix.to_lowercase()));
        sets.iter().any(|set| set.contains(&&*name.to_lowercase()) && set[..3].iter().all(has))
    };
    full_name.rsplit_once('_').filter(is_in_set).or_else(|| full_name.rsplit_once('.')).unwrap_or(("", full_name))
}

/// Whether plain `R`, `G` and `B` each stand once, and not all in one part.
fn is_one_layer_in_pieces(container: &Container) -> bool {
    let parts_with = |name: &str| -> Vec<usize> {
        (0..container.parts.len())
            .filter(|&part| container.parts[part].channels().iter().any(|channel| channel.name.eq(name)))
            .collect()
    };
    let [red, green, blue] = ["R", "G", "B"].map(parts_with);
    [&red, &green, &blue].iter().all(|parts| parts.len() == 1) && (red != green || green != blue)
}

/// What one part's attributes add to its channels' names.
struct Naming {
    /// The part's name without its view, if that names a layer.
    part: Option<String>,
    view: Option<String>,
    /// All views of a part that holds several, the default one first.
    views: Vec<String>,
}

impl Naming {
    fn new(part: &Part, first_view: Option<&str>, parts_are_layers: bool) -> Self {
        let view = part.attributes.text("view");
        let views = match part.attributes.get("multiView") {
            Some(AttributeValue::TextVector(views)) => views.iter().map(decode).collect(),
            _ => first_view.into_iter().map(String::from).collect(),
        };
        let without_view = |name: String| {
            let view = view.as_deref().unwrap_or("main");
            let stem = name
                .strip_suffix(view)
                .and_then(|stem| if stem.is_empty() { Some(stem) } else { stem.strip_suffix(['.', '_']) });
            stem.or_else(|| name.strip_prefix(view)?.strip_prefix(['.', '_'])).unwrap_or(&name).to_string()
        };
        let is_layer_name =
            |name: &String| parts_are_layers && !["", "rgb", TOP_LEVEL].contains(&&*name.to_lowercase());
        Self { part: part.attributes.text("name").map(without_view).filter(is_layer_name), view, views }
    }

    fn layer(&self, prefix: &str) -> Layer {
        let is_view = |piece: &&str| self.views.iter().chain(&self.view).any(|view| view == piece);
        let (views, pieces): (Vec<&str>, Vec<&str>) =
            prefix.split('.').filter(|piece| !piece.is_empty()).partition(is_view);
        let named_by_part = pieces.is_empty() && self.part.is_some();
        let stem =
            if pieces.is_empty() { self.part.clone().unwrap_or_else(|| TOP_LEVEL.into()) } else { pieces.join(".") };
        let view = views.last().copied().or(self.view.as_deref());
        let other_view = view.filter(|view| self.views.first().is_some_and(|default| default != view));
        let name = match other_view {
            _ if !views.is_empty() => prefix.into(),
            Some(view) => format!("{stem}.{view}"),
            None => stem.clone(),
        };
        let default_view = self.views.first().filter(|_| other_view.is_none()).cloned();
        let other_view = other_view.map(Into::into);
        Layer { name, stem, other_view, default_view, content_of_whole: None, named_by_part, channels: Vec::new() }
    }
}
