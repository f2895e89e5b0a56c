//! The config and the transform that a pass names.

use std::sync::Arc;

use ocio::apphelpers::LegacyViewingPipeline;
use ocio::{DisplayViewTransform, LookTransform, Transform, TransformDirection};

use super::kernel::{Converted, convert};
use crate::color::{ColorSpace, Config, display_by_name};
use crate::diagnostic::Diagnostic;
use crate::effects::effect::Problems;
use crate::error::contain;
use crate::params::Kind::Text;
use crate::params::{FileName, Params, params};
use crate::{Result, text};

params! {
    pub struct Settings {
        /// A config file, or a built-in one such as `ocio://cg-config-latest`. By default `$OCIO`, else the ACES 2.0
        /// studio config.
        pub config: Option<FileName> = Text.optional(),
        /// By default, the config's first.
        pub display: Option<String> = Text.optional(),
        /// By default, the display's first.
        pub view: Option<String> = Text.optional(),
        /// A colour space to convert to, instead of a display and view.
        pub to: Option<String> = Text.optional(),
        /// The colour space that the numbers are in. By default, what postfx knows them to be.
        pub from: Option<String> = Text.optional(),
        /// Looks to apply on the way, separated by commas.
        pub look: Option<String> = Text.optional(),
    }
}

pub enum Destination {
    View { display: String, view: String },
    Space(String),
}

pub struct Request {
    pub config: Arc<Config>,
    pub from: Option<String>,
    pub destination: Destination,
    looks: String,
}

/// What a transform gives.
#[derive(Clone)]
pub enum Outcome {
    Known(ColorSpace),
    /// The codes of a display whose encoding no name tells.
    UntoldDisplay,
    /// Numbers in the config's space of this name, such as a log encoding.
    Foreign(String),
    /// The numbers that went in, from a view that shows them raw.
    Raw,
}

pub fn config(params: &Params, given: Option<FileName>) -> Result<Arc<Config>, Diagnostic> {
    let given = given
        .map(|FileName { text, path }| path.filter(|_| !text.starts_with("ocio://")).unwrap_or_else(|| text.into()));
    let chosen =
        given.map_or_else(Config::from_environment, |name| Config::open(&name).map(|config| Some(config.into())));
    chosen.map(|config| config.unwrap_or_else(Config::built_in)).map_err(|error| {
        params.error("config", error.hint("check `config` and $OCIO; without either, the ACES studio config is used"))
    })
}

impl Request {
    /// A plain conversion to a space.
    pub fn conversion(config: Arc<Config>, to: &str) -> Self {
        Self { config, from: None, destination: Destination::Space(to.into()), looks: String::new() }
    }

    /// Loads the pass's config, and checks its names against that.
    pub fn new(params: &Params) -> Result<Self, Problems> {
        let (loaded, settings) = (config(params, Settings::of(params).config)?, Settings::of(params));
        let config = &loaded.ocio;
        let mut problems = Vec::new();
        let mut check = |key: &str, what: &str, name: &str, is_known: bool, valid: Vec<String>| {
            if !is_known && !valid.iter().any(|valid| valid.eq_ignore_ascii_case(name)) {
                problems.push(Diagnostic::error(
                    params.at(key),
                    format!("the config has no {what} `{name}`"),
                    text::suggest(name, valid),
                ));
            }
        };
        for (key, name) in [("from", &settings.from), ("to", &settings.to)]
            .into_iter()
            .filter_map(|(key, name)| Some((key, name.as_deref()?)))
        {
            let spaces =
                (0..config.num_color_spaces()).map(|index| config.color_space_name_by_index(index).into()).collect();
            check(key, "colour space", name, config.get_color_space(name).is_some(), spaces);
        }
        let looks = settings.look.as_deref().unwrap_or_default();
        for look in looks
            .split([',', ':', '|'])
            .map(|look| look.trim().trim_start_matches(['+', '-']))
            .filter(|look| !look.is_empty())
        {
            check(
                "look",
                "look",
                look,
                false,
                (0..config.num_looks()).map(|index| config.look_name_by_index(index).into()).collect(),
            );
        }
        let destination = match settings.to.as_deref() {
            Some(space) => Destination::Space(space.into()),
            None => {
                let display = settings.display.as_deref().map_or_else(|| config.default_display(), Into::into);
                let view = settings.view.as_deref().map_or_else(|| config.default_view(&display), Into::into);
                let views: Vec<String> =
                    (0..config.num_views(&display)).map(|index| config.view(&display, index)).collect();
                check(
                    "display",
                    "display",
                    &display,
                    !views.is_empty(),
                    (0..config.num_displays()).map(|index| config.display(index)).collect(),
                );
                check(
                    "view",
                    &format!("view, for `{display}`, named"),
                    &view,
                    views.is_empty() || config.has_view(&display, &view),
                    views,
                );
                Destination::View { display, view }
            }
        };
        if settings.to.is_some() && (settings.display.is_some() || settings.view.is_some()) {
            problems.push(Diagnostic::error(
                params.at("to"),
                "`to` cannot go with `display` or `view`",
                "keep one or the other",
            ));
        }
        if !problems.is_empty() {
            return Err(Problems(problems));
        }
        Ok(Self { config: loaded, from: settings.from.as_deref().map(Into::into), destination, looks: looks.into() })
    }

    /// The transform from the config's space `source`.
    pub fn kernel(&self, source: &str) -> Result<Converted> {
        contain(|| {
            let processor = self.config.processor(|config| match &self.destination {
                Destination::Space(space) => {
                    let transform = LookTransform::new(source, space, &self.looks);
                    config.get_processor_for_transform(&Transform::Look(transform), TransformDirection::Forward)
                }
                Destination::View { display, view } => {
                    let mut pipeline = LegacyViewingPipeline::new();
                    pipeline.set_display_view_transform(Some(&DisplayViewTransform::new(source, display, view)));
                    pipeline.set_looks_override_enabled(!self.looks.is_empty());
                    pipeline.set_looks_override(&self.looks);
                    pipeline.get_processor(config)
                }
            });
            convert(&processor?)
        })
        .map_err(|error| error.hint("check the config with ociocheck"))
    }

    pub fn outcome(&self) -> Outcome {
        let config = &self.config;
        match &self.destination {
            Destination::Space(name) if config.is_data(name) => Outcome::Raw,
            Destination::Space(name) => {
                // Configs from before interop IDs list their displays among their colour spaces.
                let output = || display_by_name(name.strip_prefix("Output - ")?);
                config.identify(name).or_else(output).map_or_else(|| Outcome::Foreign(name.clone()), Outcome::Known)
            }
            Destination::View { display, view } => {
                let name = Some(config.ocio.display_view_color_space_name(display, view))
                    .filter(|name| config.ocio.has_color_space(name))
                    .unwrap_or(display);
                if config.is_data(name) {
                    return Outcome::Raw;
                }
                // The codes are right whatever this finds. It decides how they are tagged.
                let told = config.by_name(name).or_else(|| [name, display, view].into_iter().find_map(display_by_name));
                told.map_or(Outcome::UntoldDisplay, Outcome::Known)
            }
        }
    }
}
