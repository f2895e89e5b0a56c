//! A config, the names in it, and how they relate to the colour spaces that postfx knows.

use std::path::PathBuf;

use ocio::apphelpers::LegacyViewingPipeline;
use ocio::{DisplayViewTransform, LookTransform, Transform, TransformDirection};

use super::kernel::{Converted, convert, failed};
use crate::color::{ColorSpace, Matrix, Primaries, Transfer};
use crate::diagnostic::Diagnostic;
use crate::effects::Problems;
use crate::error::contain;
use crate::params::Params;
use crate::{Error, Result, text};

const BUILT_IN: &str = "ocio://studio-config-v4.0.0_aces-v2.0_ocio-v2.5";
const ACES_ROLE: &str = "aces_interchange";
const LINEAR_ROLE: &str = "scene_linear";

pub struct Config {
    config: ocio::Config,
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

    /// The config's space to start from, and the linear primaries that the input must have for it, unless `from` says
    /// what it already is. A space with the input's own primaries is best, as it saves a conversion.
    pub fn source(&self, from: Option<&str>, input: Primaries) -> Result<(String, Option<Primaries>)> {
        if let Some(from) = from {
            return Ok((from.into(), None));
        }
        let by_id = ColorSpace::NAMED
            .iter()
            .filter(|entry| entry.2 == ColorSpace::linear(input))
            .flat_map(|&(name, id, _)| [name, id]);
        let known: Vec<_> = by_id
            .chain([LINEAR_ROLE, ACES_ROLE])
            .filter_map(|name| Some((name, self.linear_primaries(name)?)))
            .collect();
        let (name, primaries) =
            known.iter().find(|(_, primaries)| *primaries == input).or(known.last()).ok_or_else(|| {
                Error::new(format!("the config has neither the role `{ACES_ROLE}` nor `{LINEAR_ROLE}`"))
                    .hint("name the input's colour space with `from`")
            })?;
        Ok((name.to_string(), Some(*primaries)))
    }

    /// The primaries of a space, if it is linear, found by converting colours to ACES2065-1.
    fn linear_primaries(&self, name: &str) -> Option<Primaries> {
        /// Configs round their matrices, and some adapt white with CAT02 rather than Bradford.
        const TOLERANCE: f64 = 0.006;
        let config = &self.config;
        let space = config.get_color_space(name).filter(|space| !space.is_data())?;
        if !config.has_role(ACES_ROLE) {
            let is_working_space = space.name() == config.canonical_name(LINEAR_ROLE);
            return self
                .by_id(name)
                .filter(|known| known.transfer == Transfer::Linear)
                .map(|known| known.primaries)
                .or(is_working_space.then_some(Primaries::REC709));
        }
        let processor = config.get_processor(name, ACES_ROLE).ok()?.default_cpu_processor();
        // Probing at two levels tells a matrix from a curve.
        let matrices = [0.25, 4.0].map(|level: f32| {
            Matrix::from_columns([0, 1, 2].map(|channel| {
                let mut color = [0, 1, 2].map(|each| if each == channel { level } else { 0.0 });
                processor.apply_rgb(&mut color);
                color.map(|value| f64::from(value / level))
            }))
        });
        let fits = |expected: Matrix| {
            matrices.iter().all(|found| {
                found.0.as_flattened().iter().zip(expected.0.as_flattened()).all(|(a, b)| (a - b).abs() < TOLERANCE)
            })
        };
        let named = Primaries::NAMED.iter().map(|entry| entry.1).find(|primaries| fits(primaries.to(Primaries::AP0)));
        named.or_else(|| {
            Primaries::from_xyz(Primaries::AP0.to(Primaries::XYZ) * matrices[0]).filter(|_| fits(matrices[0]))
        })
    }

    /// A space known by its interop ID or by an alias that is one.
    fn by_id(&self, name: &str) -> Option<ColorSpace> {
        let space = self.config.get_color_space(name)?;
        let names = [space.interop_id(), space.name()].into_iter().chain(space.aliases().iter().map(String::as_str));
        names.into_iter().find_map(|name| name.parse().ok())
    }

    /// What comes out, or `None` for numbers that must be left as they are, such as a log encoding.
    pub fn result_space(&self, destination: &Destination) -> Option<ColorSpace> {
        match destination {
            Destination::Space(name) => {
                self.by_id(name).or_else(|| self.linear_primaries(name).map(ColorSpace::linear))
            }
            Destination::View { display, view } => {
                let name = Some(self.config.display_view_color_space_name(display, view))
                    .filter(|name| self.config.has_color_space(name))
                    .unwrap_or(display);
                let is_data = self.config.get_color_space(name).is_some_and(ocio::config::ColorSpace::is_data);
                (!is_data).then(|| self.by_id(name).unwrap_or_else(|| display_by_name(display)))
            }
        }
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

/// Configs from before interop IDs say what a display is only in its name. The codes are right whatever this finds;
/// it decides how they are tagged.
fn display_by_name(name: &str) -> ColorSpace {
    let name: String = name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let primaries = match () {
        () if has(&["p3"]) => Primaries::P3_D65,
        () if has(&["2020", "2100"]) => Primaries::REC2020,
        () => Primaries::REC709,
    };
    let transfer = match () {
        () if has(&["pq", "2084"]) => Transfer::Pq,
        () if has(&["hlg"]) => Transfer::Hlg,
        () if has(&["gamma22"]) => Transfer::Gamma(2.2),
        () if has(&["srgb", "displayp3"]) => Transfer::Srgb,
        () if has(&["p3"]) => Transfer::Gamma(2.6),
        () if has(&["1886", "709", "2020"]) => Transfer::Bt1886,
        () => Transfer::Srgb,
    };
    ColorSpace::new(primaries, transfer)
}
