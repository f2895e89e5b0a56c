//! An OpenColorIO config, and how its colour spaces relate to those that postfx knows.

use crate::named::Named;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use ocio::{ColorSpaceVisibility, SearchReferenceSpaceType};

use super::{ColorSpace, Matrix, Primaries, Transfer};
use crate::error::contain;
use crate::{Error, Result};

const BUILT_IN: &str = "ocio://studio-config-v4.0.0_aces-v2.0_ocio-v2.5";
const ACES_ROLE: &str = "aces_interchange";
const LINEAR_ROLE: &str = "scene_linear";

/// The config that `$OCIO` names, once something has needed it.
static FROM_ENVIRONMENT: Mutex<Option<Arc<Config>>> = Mutex::new(None);

pub struct Config {
    pub ocio: ocio::Config,
    /// `None` for a built-in one.
    pub path: Option<PathBuf>,
    /// Whether the user named it, in which case it also says what untagged files are.
    pub is_chosen: bool,
    /// A hash of its file, or of its built-in name.
    pub digest: u128,
    /// The files that its transforms have opened so far.
    opened: Mutex<BTreeSet<PathBuf>>,
    anchor: OnceLock<Option<(String, Primaries)>>,
}

pub fn ocio_error(error: ocio::Error) -> Error {
    Error::new(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

impl Config {
    /// Opens a file, or an `ocio://` name, that the user chose.
    pub fn open(name: &Path) -> Result<Self> {
        let text = name.to_string_lossy();
        let path = (!text.starts_with("ocio://")).then(|| PathBuf::from(name));
        let digest = || {
            let bytes = path.as_ref().map_or(Ok(text.as_bytes().into()), std::fs::read);
            bytes.map_or(0, |bytes| xxhash_rust::xxh3::xxh3_128(&bytes))
        };
        // The library reads the file for itself, so the digest is taken on both sides of that.
        let before = digest();
        let ocio = contain(|| ocio::Config::create_from_file(&text).map_err(ocio_error));
        let ocio =
            if digest() == before { ocio } else { Err(Error::changed()) }.map_err(|error| error.in_file(name))?;
        let opened = Mutex::new(path.iter().cloned().collect());
        Ok(Self { ocio, path, is_chosen: true, digest: before, opened, anchor: OnceLock::new() })
    }

    /// The ACES studio config.
    pub fn built_in() -> Arc<Self> {
        static CONFIG: LazyLock<Arc<Config>> = LazyLock::new(|| {
            Arc::new(Config { is_chosen: false, ..Config::open(BUILT_IN.as_ref()).expect("the library holds it") })
        });
        CONFIG.clone()
    }

    /// The config that `$OCIO` names, if it is set.
    pub fn from_environment() -> Result<Option<Arc<Self>>> {
        let mut known = FROM_ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(name) = std::env::var_os("OCIO").filter(|name| !name.is_empty() && known.is_none()) {
            *known = Some(Arc::new(Self::open(name.as_ref())?));
        }
        Ok(known.clone())
    }

    /// Has configs and tables read again when they are next needed, as they may have changed.
    pub fn forget_files() {
        *FROM_ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner) = None;
        ocio::clear_all_caches();
    }

    /// Every file that has been opened for these configs, or for the one that `$OCIO` names.
    pub fn opened_files<'a>(configs: impl Iterator<Item = &'a Arc<Self>>) -> BTreeSet<PathBuf> {
        let files = |config: &Arc<Self>| config.opened.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let from_environment = FROM_ENVIRONMENT.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(files);
        configs.map(files).chain(from_environment).flatten().collect()
    }

    /// Builds a processor, and records the files that it opened.
    pub fn processor(
        &self,
        build: impl FnOnce(&ocio::Config) -> ocio::Result<ocio::Processor>,
    ) -> Result<ocio::Processor> {
        let processor = build(&self.ocio).map_err(ocio_error)?;
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        opened.extend(processor.processor_metadata().files().iter().map(PathBuf::from));
        Ok(processor)
    }

    fn space_names(&self) -> impl Iterator<Item = &str> {
        let (kinds, visibility) = (SearchReferenceSpaceType::All, ColorSpaceVisibility::All);
        let count = self.ocio.num_color_spaces_filtered(kinds, visibility);
        (0..count).map(move |index| self.ocio.color_space_name_by_index_filtered(kinds, visibility, index))
    }

    /// All that a space is called, starting with its interop ID.
    fn names_of(&self, name: &str) -> impl Iterator<Item = &str> {
        self.ocio.get_color_space(name).into_iter().flat_map(|space| {
            [space.interop_id(), space.name()].into_iter().chain(space.aliases().iter().map(String::as_str))
        })
    }

    /// The space that a name or an interop ID stands for, by the Color Interop Forum's rules of search.
    pub fn find(&self, id: &str) -> Option<&str> {
        let local = id.strip_prefix(&format!("{}:local:", sanitised(self.ocio.name())));
        let by_name = |id: &str| self.ocio.get_color_space(id).map(|space| space.name());
        let by_id =
            |id: &str| self.space_names().find(|name| self.names_of(name).any(|own| own == id || sanitised(own) == id));
        let ids = [Some(id), id.split_once(':').map(|(_, rest)| rest), local];
        ids.into_iter().flatten().filter(|id| !id.is_empty()).find_map(|id| by_name(id).or_else(|| by_id(id)))
    }

    /// The ID that the config gives a space, or else one that [`Self::find`] leads back to it.
    pub fn interop_id(&self, name: &str) -> String {
        let (own, name) = (self.names_of(name).next(), sanitised(self.ocio.canonical_name(name)));
        match (own.filter(|id| !id.is_empty()), self.ocio.name()) {
            (Some(id), _) => id.into(),
            (None, "") => format!("postfx:{name}"),
            (None, config) => format!("{}:local:{name}", sanitised(config)),
        }
    }

    /// The space of the first file rule that matches a path, unless that is the default rule.
    pub fn file_rule(&self, path: &Path) -> Option<String> {
        let path = path.to_string_lossy();
        (!self.ocio.filepath_only_matches_default_rule(&path)).then(|| self.ocio.color_space_from_filepath(&path))
    }

    pub fn scene_linear(&self) -> Option<&str> {
        self.ocio.get_color_space(LINEAR_ROLE).map(|space| space.name())
    }

    pub fn is_data(&self, name: &str) -> bool {
        self.ocio.get_color_space(name).is_some_and(|space| space.is_data())
    }

    /// A space that postfx knows by one of its names.
    pub fn by_name(&self, name: &str) -> Option<ColorSpace> {
        self.names_of(name).find_map(ColorSpace::by_usual_name)
    }

    /// A space that postfx knows by one of its names, or by what it does.
    pub fn identify(&self, name: &str) -> Option<ColorSpace> {
        self.by_name(name).or_else(|| self.linear_primaries(name).map(ColorSpace::linear))
    }

    /// The linear space through which light of some primaries best enters or leaves the config, and its primaries.
    pub fn gateway(&self, preferred: Option<Primaries>) -> Result<(String, Primaries)> {
        let wanted = ColorSpace::NAMED.iter().filter(|entry| Some(entry.2) == preferred.map(ColorSpace::linear));
        let names = self.scene_linear().into_iter().chain(wanted.flat_map(|&(name, id, _)| [name, id]));
        let linear = names.filter_map(|name| Some((name.to_string(), self.linear_primaries(name)?)));
        let mut linear: Vec<_> = linear.chain(self.anchor().cloned()).collect();
        linear.sort_by_key(|(_, primaries)| Some(*primaries) != preferred);
        linear.into_iter().next().ok_or_else(|| {
            Error::new(format!("the config has neither the role `{ACES_ROLE}` nor `{LINEAR_ROLE}`"))
                .hint("name the input's colour space with `from`")
        })
    }

    /// Whether nothing in the config tells its primaries, so that `scene_linear` stands in for Rec.709.
    pub fn has_unknown_primaries(&self) -> bool {
        self.anchor().is_none()
    }

    /// A linear space whose primaries are certain, against which all others are measured.
    fn anchor(&self) -> Option<&(String, Primaries)> {
        let by_name = |name: &str| {
            let space = self.by_name(name).filter(|space| space.transfer == Transfer::Linear)?;
            Some((name.to_string(), space.primaries))
        };
        let find = || match self.ocio.has_role(ACES_ROLE) {
            true => Some((ACES_ROLE.into(), Primaries::AP0)),
            false => self.scene_linear().into_iter().chain(self.space_names()).find_map(by_name),
        };
        self.anchor.get_or_init(find).as_ref()
    }

    /// The primaries of a space, if it is linear, found by converting colours to the anchor.
    fn linear_primaries(&self, name: &str) -> Option<Primaries> {
        /// Configs round their matrices, and some adapt white with CAT02 rather than Bradford.
        const TOLERANCE: f64 = 0.006;
        let space = self.ocio.get_color_space(name).filter(|space| !space.is_data())?;
        let Some((anchor, anchor_primaries)) = self.anchor() else {
            return (Some(space.name()) == self.scene_linear()).then_some(Primaries::REC709);
        };
        let processor = self.processor(|ocio| ocio.get_processor(name, anchor)).ok()?.default_cpu_processor();
        // Probing at two levels tells a matrix from a curve.
        let matrices = [0.25, 4.0].map(|level: f32| {
            let to_anchor = Matrix::from_columns([0, 1, 2].map(|channel| {
                let mut color = [0, 1, 2].map(|each| if each == channel { level } else { 0.0 });
                processor.apply_rgb(&mut color);
                color.map(|value| f64::from(value / level))
            }));
            anchor_primaries.to(Primaries::AP0) * to_anchor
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
}

impl std::fmt::Debug for Config {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Config").field("path", &self.path).finish_non_exhaustive()
    }
}

/// A name as it stands in an interop ID, by annex C of the Color Interop Forum's "An ID for Color Interop".
fn sanitised(name: &str) -> String {
    let stand_in = |c: char| match c {
        ' ' | '\t' | '\n' | '\r' => '_',
        '{' | '<' => '(',
        '}' | '>' => ')',
        ',' => '.',
        ';' | ':' => '|',
        '\'' | '"' => '#',
        '\\' => '/',
        _ if !c.is_ascii() => '^',
        _ if c.is_ascii_alphanumeric() || ".-_~/*#%^+()[]|".contains(c) => c.to_ascii_lowercase(),
        _ => '*',
    };
    name.chars().map(stand_in).collect()
}
