//! Decides what an input's numbers mean. The readers only report what their files say.

use std::path::Path;
use std::sync::Arc;

use super::Header;
use crate::Result;
use crate::color::{ColorOrigin, ColorSpace, ColorTag, Config, Foreign};

/// What a name stands for.
enum Meaning {
    Space(ColorSpace),
    Foreign(Foreign),
}

/// Takes the first answer there is: the space that was `given`, the file's tag, a file rule of a config that the user
/// chose, that config's `scene_linear` for a float file, and last what the reader assumed for its format.
pub fn decide(header: &mut Header, given: Option<ColorSpace>, config: Option<&Arc<Config>>, path: &Path) -> Result<()> {
    let meaning = match (given, &header.tag) {
        (Some(space), _) => {
            header.color_origin = ColorOrigin::Given;
            Meaning::Space(space)
        }
        (None, &ColorTag::Space { space, display_light }) => {
            header.color.display_light = display_light;
            Meaning::Space(space)
        }
        (None, ColorTag::Data) => Meaning::Foreign(Foreign::Data),
        (None, ColorTag::Name(name)) => look_up(name, config)?,
        (None, ColorTag::None) => {
            let Some(config) = config.filter(|config| config.is_chosen) else { return Ok(()) };
            let scene_linear = config.scene_linear().filter(|_| !header.color.is_encoded());
            let by_rule = config.file_rule(path).map(|name| (name, ColorOrigin::FileRule));
            let by_role = scene_linear.map(|name| (name.into(), ColorOrigin::SceneLinear));
            let Some((name, origin)) = by_rule.or(by_role) else { return Ok(()) };
            header.color_origin = origin;
            in_config(config, &name).unwrap_or(Meaning::Foreign(Foreign::Unknown(name)))
        }
    };
    (header.color.space, header.foreign) = match meaning {
        Meaning::Space(space) => (Some(space), None),
        Meaning::Foreign(foreign) => (None, Some(foreign)),
    };
    Ok(())
}

/// Asks the chain's config, the usual names, the built-in config and `$OCIO`, in that order.
fn look_up(name: &str, config: Option<&Arc<Config>>) -> Result<Meaning> {
    let without_namespace = name.split_once(':').map_or(name, |(_, rest)| rest);
    let known = (config.and_then(|config| in_config(config, name)))
        .or_else(|| ColorSpace::by_usual_name(without_namespace).map(Meaning::Space))
        .or_else(|| in_config(&Config::built_in(), name));
    let by_environment = Config::named_by_environment().filter(|_| known.is_none()).map(|name| Config::open(&name));
    let by_environment = by_environment.transpose().map_err(|error| error.hint("check $OCIO"))?;
    let known = known.or_else(|| in_config(&Arc::new(by_environment?), name));
    Ok(known.unwrap_or_else(|| Meaning::Foreign(Foreign::Unknown(name.into()))))
}

fn in_config(config: &Arc<Config>, name: &str) -> Option<Meaning> {
    let name = config.find(name)?;
    Some(match config.identify(name) {
        _ if config.is_data(name) => Meaning::Foreign(Foreign::Data),
        Some(space) => Meaning::Space(space),
        None => Meaning::Foreign(Foreign::InConfig(config.clone(), name.into())),
    })
}
