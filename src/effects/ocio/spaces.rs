//! How a config's colour spaces relate to those that postfx knows.

use super::config::{Config, Destination};
use crate::color::{ColorSpace, Matrix, Primaries, Transfer};
use crate::{Error, Result};

const ACES_ROLE: &str = "aces_interchange";
const LINEAR_ROLE: &str = "scene_linear";

impl Config {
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
