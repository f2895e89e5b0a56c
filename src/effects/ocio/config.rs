//! A config, and the transforms that a pass names in it.

use std::path::PathBuf;

use ocio::apphelpers::LegacyViewingPipeline;
use ocio::{DisplayViewTransform, LookTransform, Transform, TransformDirection};

use super::kernel::{Converted, convert, failed};
use crate::diagnostic::Diagnostic;
use crate::effects::Problems;
use crate::error::contain;
use crate::params::Params;
use crate::{Result, text};

const BUILT_IN: &str = "ocio://studio-config-v4.0.0_aces-v2.0_ocio-v2.5";

pub struct Config {
    pub(super) config: ocio::Config,
    /// `None` for a built-in one.
    pub path: Option<PathBuf>,
}

pub enum Destination {
    View { display: String, view: String },
    Space(String),
}

pub struct Request {
    pub from: Option<String>,
    pub destination: Destination,
    looks: String,
}

impl Config {
    pub fn load(params: &Params) -> Result<Self, Diagnostic> {
        let from_environment = std::env::var("OCIO").ok().filter(|name| !name.is_empty());
        let name = params.optional_text("config").or(from_environment.as_deref()).unwrap_or(BUILT_IN);
        let path = (!name.starts_with("ocio://")).then(|| params.optional_path("config").unwrap_or(name.into()));
        let name = path.as_ref().map_or(name.into(), |path| path.to_string_lossy());
        ocio::clear_all_caches();
        let config = contain(|| ocio::Config::create_from_file(&name).map_err(failed)).map_err(|error| {
            params.error(
                "config",
                error.context(&name).hint("check `config` and $OCIO; without either, the ACES studio config is used"),
            )
        })?;
        Ok(Self { config, path })
    }

    pub fn digest(&self) -> u128 {
        self.path
            .as_ref()
            .and_then(|path| std::fs::read(path).ok())
            .map_or(0, |bytes| xxhash_rust::xxh3::xxh3_128(&bytes))
    }

    /// Checks the pass's names against the config.
    pub fn request(&self, params: &Params) -> Result<Request, Problems> {
        let config = &self.config;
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
        for (key, name) in ["from", "to"].into_iter().filter_map(|key| Some((key, params.optional_text(key)?))) {
            let spaces =
                (0..config.num_color_spaces()).map(|index| config.color_space_name_by_index(index).into()).collect();
            check(key, "colour space", name, config.get_color_space(name).is_some(), spaces);
        }
        let looks = params.optional_text("look").unwrap_or_default();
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
        let destination = match params.optional_text("to") {
            Some(space) => Destination::Space(space.into()),
            None => {
                let display = params.optional_text("display").map_or_else(|| config.default_display(), Into::into);
                let view = params.optional_text("view").map_or_else(|| config.default_view(&display), Into::into);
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
        if params.get("to").is_some() && params.get("display").or(params.get("view")).is_some() {
            problems.push(Diagnostic::error(
                params.at("to"),
                "`to` cannot go with `display` or `view`",
                "keep one or the other",
            ));
        }
        if !problems.is_empty() {
            return Err(Problems(problems));
        }
        Ok(Request { from: params.optional_text("from").map(Into::into), destination, looks: looks.into() })
    }

    pub fn kernel(&self, source: &str, request: &Request) -> Result<Converted> {
        contain(|| {
            let processor = match &request.destination {
                Destination::Space(space) => {
                    let transform = LookTransform::new(source, space, &request.looks);
                    self.config.get_processor_for_transform(&Transform::Look(transform), TransformDirection::Forward)
                }
                Destination::View { display, view } => {
                    let mut pipeline = LegacyViewingPipeline::new();
                    pipeline.set_display_view_transform(Some(&DisplayViewTransform::new(source, display, view)));
                    pipeline.set_looks_override_enabled(!request.looks.is_empty());
                    pipeline.set_looks_override(&request.looks);
                    pipeline.get_processor(&self.config)
                }
            };
            convert(&processor.map_err(failed)?)
        })
        .map_err(|error| error.hint("check the config with ociocheck"))
    }
}
