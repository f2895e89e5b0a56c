//! Decides what an input's numbers mean. The readers only report what their files say.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::content::Content;
use super::header::Header;
use crate::color::{ColorOrigin, ColorSpace, ColorState, ColorTag, Config, Foreign};
use crate::{Error, Result};

/// What an input's numbers are said to be, whatever its file says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputSpace {
    /// Colours in this space.
    Color(ColorSpace),
    /// Measurements, which are never decoded, converted or premultiplied.
    Data,
}

impl InputSpace {
    pub(crate) fn color(self) -> Option<ColorSpace> {
        if let Self::Color(space) = self { Some(space) } else { None }
    }
}

impl FromStr for InputSpace {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("data") { Ok(Self::Data) } else { name.parse().map(Self::Color) }
    }
}

/// What a name stands for.
enum Meaning {
    Space(ColorSpace),
    Foreign(Foreign),
}

/// Takes the first answer there is: the space that was `given`, a layer's names, the file's tag, a file rule of a config that the user
/// chose, that config's `scene_linear` for a float file, and last what the reader assumed for its format.
pub fn decide(header: &mut Header, given: Option<InputSpace>, config: Option<&Arc<Config>>, path: &Path) -> Result<()> {
    choose(header, given, config, path)?;
    let is_data = header.foreign == Some(Foreign::Data);
    header.content = match header.content {
        Content::Color if is_data => Content::Data,
        own if is_data => own,
        _ => Content::Color,
    };
    let ColorState { space, display_light, .. } = header.color;
    if let Some(provenance) = &mut header.provenance {
        provenance.meaning = (space, header.foreign.clone());
        provenance.tag = match header.color_origin {
            ColorOrigin::Assumed => Some(ColorTag::None),
            ColorOrigin::Tag(_) => space
                .map(|space| ColorTag::Space { space, display_light })
                .or(header.foreign.as_ref().map(Foreign::tag)),
            ColorOrigin::Given | ColorOrigin::Channels | ColorOrigin::FileRule | ColorOrigin::SceneLinear => None,
        };
    }
    Ok(())
}

fn choose(header: &mut Header, given: Option<InputSpace>, config: Option<&Arc<Config>>, path: &Path) -> Result<()> {
    let meaning = match (given, &header.tag) {
        (Some(given), _) => {
            header.color_origin = ColorOrigin::Given;
            given.color().map_or(Meaning::Foreign(Foreign::Data), Meaning::Space)
        }
        // A file's tag speaks of its layers of light.
        (None, tag) if header.content != Content::Color && *tag != ColorTag::Data => {
            header.color_origin = ColorOrigin::Channels;
            Meaning::Foreign(Foreign::Data)
        }
        (None, &ColorTag::Space { space, display_light }) => {
            header.color.display_light = display_light;
            Meaning::Space(space)
        }
        (None, ColorTag::Data) => Meaning::Foreign(Foreign::Data),
        (None, ColorTag::Name(name)) => {
            let (meaning, config) = look_up(name, config)?;
            header.config_digest = config.filter(|config| config.is_chosen).map(|config| config.digest);
            meaning
        }
        (None, ColorTag::None) => {
            let Some(config) = config.filter(|config| config.is_chosen) else { return Ok(()) };
            let scene_linear = config.scene_linear().filter(|_| !header.color.is_encoded());
            let by_rule = config.file_rule(path).map(|name| (name, ColorOrigin::FileRule));
            let by_role = scene_linear.map(|name| (name.into(), ColorOrigin::SceneLinear));
            let Some((name, origin)) = by_rule.or(by_role) else { return Ok(()) };
            (header.color_origin, header.config_digest) = (origin, Some(config.digest));
            in_config(config, &name).unwrap_or(Meaning::Foreign(Foreign::Unknown(name)))
        }
    };
    (header.color.space, header.foreign) = match meaning {
        Meaning::Space(space) => (Some(space), None),
        Meaning::Foreign(foreign) => (None, Some(foreign)),
    };
    Ok(())
}

/// Asks the chain's config, the usual names, the built-in config and `$OCIO`, in that order. It also gives the config
/// that knew.
fn look_up(name: &str, config: Option<&Arc<Config>>) -> Result<(Meaning, Option<Arc<Config>>)> {
    let without_namespace = name.split_once(':').map_or(name, |(_, rest)| rest);
    let ask = |config: Arc<Config>| Some((in_config(&config, name)?, Some(config)));
    let known = (config.cloned().and_then(ask))
        .or_else(|| Some((Meaning::Space(ColorSpace::by_usual_name(without_namespace)?), None)))
        .or_else(|| ask(Config::built_in()));
    let known = match known {
        None => Config::from_environment().map_err(|error| error.hint("check $OCIO"))?.and_then(ask),
        known => known,
    };
    Ok(known.unwrap_or_else(|| (Meaning::Foreign(Foreign::Unknown(name.into())), None)))
}

fn in_config(config: &Arc<Config>, name: &str) -> Option<Meaning> {
    let name = config.find(name)?;
    Some(match config.identify(name) {
        _ if config.is_data(name) => Meaning::Foreign(Foreign::Data),
        Some(space) => Meaning::Space(space),
        None => Meaning::Foreign(Foreign::InConfig(config.clone(), name.into())),
    })
}
