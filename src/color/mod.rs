//! Colour spaces: what the numbers in a pixel mean.

mod config;
mod matrix;
mod names;
mod primaries;
mod tag;

use crate::named::Named;
use std::fmt;
use std::str::FromStr;

pub use config::{Config, ocio_error};
pub use matrix::Matrix;
pub use names::display_by_name;
pub use primaries::{BRADFORD, CAT16, Primaries, adapt, xy_to_xyz};
pub use tag::{ColorOrigin, ColorTag, Foreign, Mastering};

use crate::{Error, text};

/// The luminance of linear 1 in PQ and HLG, in cd/m², unless a chain says otherwise. OpenColorIO uses it too.
pub const REFERENCE_NITS: f64 = 100.0;

/// How linear light is encoded as a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transfer {
    /// Not encoded.
    Linear,
    /// The piecewise curve of IEC 61966-2-1.
    Srgb,
    /// A pure power, given as the decoding exponent.
    Gamma(f32),
    /// Video as a reference monitor shows it: a power of 2.4.
    Bt1886,
    /// SMPTE ST 2084.
    Pq,
    /// BT.2100 HLG on a 1000 cd/m² display.
    Hlg,
}

impl Named for Transfer {
    const NAMED: &[(&str, Self)] = &[
        ("srgb", Self::Srgb),
        ("gamma2.2", Self::Gamma(2.2)),
        ("bt1886", Self::Bt1886),
        ("pq", Self::Pq),
        ("hlg", Self::Hlg),
        ("linear", Self::Linear),
    ];
}

impl Transfer {
    /// ITU-T H.273 transfer characteristics. The first code of a curve is the one written.
    const CICP: &[(u8, Self)] = &[
        (13, Self::Srgb),
        (1, Self::Bt1886),
        (6, Self::Bt1886),
        (14, Self::Bt1886),
        (15, Self::Bt1886),
        (4, Self::Gamma(2.2)),
        (5, Self::Gamma(2.8)),
        (8, Self::Linear),
        (16, Self::Pq),
        (18, Self::Hlg),
    ];

    pub(crate) fn from_cicp(code: u8) -> Option<Self> {
        Self::CICP.iter().find(|entry| entry.0 == code).map(|entry| entry.1)
    }

    /// A pure power, rounded to undo the fixed-point storage of files.
    pub(crate) fn power(exponent: f32) -> Self {
        match (exponent * 1000.0).round() / 1000.0 {
            1.0 => Self::Linear,
            exponent if (exponent - 2.2).abs() < 0.002 => Self::Gamma(2.2),
            exponent => Self::Gamma(exponent),
        }
    }

    /// The decoding exponent, if the curve is a pure power.
    pub(crate) fn exponent(self) -> Option<f32> {
        match self {
            Self::Linear => Some(1.0),
            Self::Gamma(exponent) => Some(exponent),
            Self::Bt1886 => Some(2.4),
            Self::Srgb | Self::Pq | Self::Hlg => None,
        }
    }

    pub(crate) fn is_hdr(self) -> bool {
        matches!(self, Self::Pq | Self::Hlg)
    }

    /// The linear value of the largest signal, where linear 1 is so many cd/m².
    pub(crate) fn peak(self, white_nits: f64) -> f64 {
        match self {
            Self::Pq => 10_000.0 / white_nits,
            Self::Hlg => 1000.0 / white_nits,
            _ => 1.0,
        }
    }
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match Self::NAMED.iter().find(|(_, transfer)| transfer == self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "gamma{}", self.exponent().unwrap_or(1.0)),
        }
    }
}

/// Primaries and an encoding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorSpace {
    pub(crate) primaries: Primaries,
    pub(crate) transfer: Transfer,
}

impl ColorSpace {
    /// Linear light with the primaries of sRGB.
    pub const LINEAR_REC709: Self = Self::linear(Primaries::REC709);
    /// What an untagged 8-bit picture holds.
    pub const SRGB: Self = Self::new(Primaries::REC709, Transfer::Srgb);

    /// The name on the command line, and the Color Interop Forum's ID less its `_scene` or `_display`.
    pub(crate) const NAMED: &[(&str, &str, Self)] = &[
        ("lin_rec709", "lin_rec709", Self::LINEAR_REC709),
        ("acescg", "lin_ap1", Self::linear(Primaries::AP1)),
        ("aces2065-1", "lin_ap0", Self::linear(Primaries::AP0)),
        ("lin_rec2020", "lin_rec2020", Self::linear(Primaries::REC2020)),
        ("lin_p3d65", "lin_p3d65", Self::linear(Primaries::P3_D65)),
        ("lin_adobergb", "lin_adobergb", Self::linear(Primaries::ADOBE_RGB)),
        ("lin_xyz", "lin_ciexyzd65", Self::linear(Primaries::XYZ)),
        ("srgb", "srgb_rec709", Self::SRGB),
        ("gamma2.2", "g22_rec709", Self::new(Primaries::REC709, Transfer::Gamma(2.2))),
        ("gamma1.8", "g18_rec709", Self::new(Primaries::REC709, Transfer::Gamma(1.8))),
        ("bt1886", "g24_rec709", Self::new(Primaries::REC709, Transfer::Bt1886)),
        ("display_p3", "srgb_p3d65", Self::new(Primaries::P3_D65, Transfer::Srgb)),
        ("adobergb", "g22_adobergb", Self::new(Primaries::ADOBE_RGB, Transfer::Gamma(2.2))),
        ("srgb_ap1", "srgb_ap1", Self::new(Primaries::AP1, Transfer::Srgb)),
        ("g22_ap1", "g22_ap1", Self::new(Primaries::AP1, Transfer::Gamma(2.2))),
        ("g26_p3d65", "g26_p3d65", Self::new(Primaries::P3_D65, Transfer::Gamma(2.6))),
        ("pq_p3d65", "pq_p3d65", Self::new(Primaries::P3_D65, Transfer::Pq)),
        ("pq_rec2020", "pq_rec2020", Self::new(Primaries::REC2020, Transfer::Pq)),
        ("hlg_rec2020", "hlg_rec2020", Self::new(Primaries::REC2020, Transfer::Hlg)),
    ];

    pub(crate) const fn new(primaries: Primaries, transfer: Transfer) -> Self {
        Self { primaries, transfer }
    }

    pub(crate) const fn linear(primaries: Primaries) -> Self {
        Self::new(primaries, Transfer::Linear)
    }

    pub(crate) fn from_interop_id(id: &str) -> Option<Self> {
        let stem = id.strip_suffix("_scene").or(id.strip_suffix("_display")).unwrap_or(id);
        Self::NAMED.iter().find(|(_, known, _)| *known == stem).map(|entry| entry.2)
    }

    /// Its ID, if the Color Interop Forum has published one for this kind of light.
    pub(crate) fn interop_id(self, display_light: bool) -> Option<String> {
        let (_, stem, _) = Self::NAMED.iter().find(|entry| entry.2 == self)?;
        let (kind, unpublished): (_, &[_]) = match display_light {
            true => ("display", &["ap0", "ap1", "g18", "lin_adobergb", "ciexyz"]),
            false => ("scene", &["g26", "pq", "hlg"]),
        };
        unpublished.iter().all(|piece| !stem.contains(piece)).then(|| format!("{stem}_{kind}"))
    }

    pub(crate) fn from_cicp(primaries: u8, transfer: u8) -> Option<Self> {
        let primaries = Primaries::CICP.iter().find(|entry| entry.0 == primaries)?.1;
        Some(Self::new(primaries, Transfer::from_cicp(transfer)?))
    }

    /// The code points of its primaries and of its transfer, where it has them.
    pub(crate) fn cicp(self) -> [Option<u8>; 2] {
        let primaries = Primaries::CICP.iter().find(|entry| entry.1 == self.primaries).map(|entry| entry.0);
        [primaries, Transfer::CICP.iter().find(|entry| entry.1 == self.transfer).map(|entry| entry.0)]
    }
}

impl FromStr for ColorSpace {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let names: Vec<_> = Self::NAMED.iter().map(|&(name, _, space)| (name, space)).collect();
        Self::from_interop_id(name).map_or_else(|| text::choose("colour space", name, &names), Ok)
    }
}

impl fmt::Display for ColorSpace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match Self::NAMED.iter().find(|entry| entry.2 == *self) {
            Some((name, ..)) => f.write_str(name),
            None => write!(f, "{} with primaries {}", self.transfer, self.primaries),
        }
    }
}

/// Everything that must be known of a texture or an image to read its colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorState {
    /// `None` for numbers that no conversion may touch: depth, normals, a log encoding.
    pub space: Option<ColorSpace>,
    /// Whether a tone map or a view has made this the light of a display.
    pub display_light: bool,
    /// Whether colour is stored without being multiplied by alpha.
    pub straight: bool,
}

impl ColorState {
    pub const DATA: Self = Self { space: None, display_light: false, straight: false };

    pub const fn premultiplied(space: ColorSpace) -> Self {
        Self { space: Some(space), ..Self::DATA }
    }

    pub const fn straight(space: ColorSpace) -> Self {
        Self { straight: true, ..Self::premultiplied(space) }
    }

    /// Data counts as Rec.709 wherever its channels must be weighed.
    pub fn primaries(self) -> Primaries {
        self.space.map_or(Primaries::REC709, |space| space.primaries)
    }

    pub fn is_encoded(self) -> bool {
        self.space.is_some_and(|space| space.transfer != Transfer::Linear)
    }
}
