//! What files say of their numbers, and how postfx came to its own view of them.

use std::fmt;
use std::sync::Arc;

use super::{ColorSpace, Config, Primaries};

/// What a file says, or is to say, of its numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ColorTag {
    #[default]
    None,
    Space {
        space: ColorSpace,
        /// Whether a tone map or a view has made them the light of a display.
        display_light: bool,
    },
    /// An interop ID, or a renderer's name for a colour space, which only a config may know.
    Name(String),
    /// They are measurements, and not colours.
    Data,
}

impl ColorTag {
    pub const fn of(space: ColorSpace) -> Self {
        Self::Space { space, display_light: false }
    }

    /// Reads an ID of the Color Interop Forum, whose `unknown` says nothing.
    pub fn from_interop_id(id: &str) -> Self {
        match (id.trim(), ColorSpace::from_interop_id(id.trim())) {
            ("" | "unknown", _) => Self::None,
            ("data", _) => Self::Data,
            (id, Some(space)) => Self::Space { space, display_light: id.ends_with("_display") },
            (id, None) => Self::Name(id.into()),
        }
    }

    pub fn interop_id(&self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Space { space, display_light } => space.interop_id(*display_light),
            Self::Name(id) => Some(id.clone()),
            Self::Data => Some("data".into()),
        }
    }

    pub fn space(&self) -> Option<ColorSpace> {
        if let Self::Space { space, .. } = *self { Some(space) } else { None }
    }
}

impl fmt::Display for ColorTag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => f.write_str("untagged"),
            Self::Space { space, .. } => space.fmt(f),
            Self::Name(name) => f.write_str(name),
            Self::Data => f.write_str("data"),
        }
    }
}

/// What numbers are when no [`ColorSpace`] describes them.
#[derive(Clone, Debug)]
pub enum Foreign {
    Data,
    /// A space of this name in a config, such as a log encoding.
    InConfig(Arc<Config>, String),
    /// A space of this name that no config knows.
    Unknown(String),
}

impl Foreign {
    pub fn name(&self) -> &str {
        match self {
            Self::Data => "data",
            Self::InConfig(_, name) | Self::Unknown(name) => name,
        }
    }

    /// The tag for a file of such numbers.
    pub fn tag(&self) -> ColorTag {
        match self {
            Self::Data => ColorTag::Data,
            Self::InConfig(config, name) => ColorTag::Name(config.interop_id(name)),
            Self::Unknown(name) => ColorTag::Name(name.clone()),
        }
    }
}

impl PartialEq for Foreign {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Data, Self::Data) => true,
            (Self::InConfig(config, name), Self::InConfig(other, same)) => Arc::ptr_eq(config, other) && name == same,
            (Self::Unknown(name), Self::Unknown(same)) => name == same,
            _ => false,
        }
    }
}

/// Where an input's colour space was learnt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColorOrigin {
    /// From `--input-space`, or from the caller of the library.
    Given,
    /// From the part of the file that has this name.
    Tag(&'static str),
    /// From the names of a layer and its channels, which tell of data.
    Channels,
    FileRule,
    SceneLinear,
    Assumed,
}

impl ColorOrigin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Given => "--input-space",
            Self::Tag(name) => name,
            Self::Channels => "its names",
            Self::FileRule => "the config's file rule",
            Self::SceneLinear => "the config's scene_linear",
            Self::Assumed => "assumed",
        }
    }
}

/// The display that an HDR picture was made for (SMPTE ST 2086).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mastering {
    pub primaries: Primaries,
    /// In cd/m².
    pub peak_nits: f64,
}
