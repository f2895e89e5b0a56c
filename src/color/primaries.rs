//! RGB primaries, and the matrices between them.

use crate::named::Named;
use std::array::from_fn;
use std::fmt;

use super::Matrix;

const D65: [f64; 2] = [0.3127, 0.3290];
const ACES_WHITE: [f64; 2] = [0.32168, 0.33767];

/// The cone responses that ACES and ICC use to move between white points.
pub const BRADFORD: Matrix = Matrix([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]);

/// The cone responses of CAM16 (Li et al. 2017).
pub const CAT16: Matrix =
    Matrix([[0.401288, 0.650173, -0.051461], [-0.250268, 1.204414, 0.045854], [-0.002079, 0.048952, 0.953127]]);

/// CIE xy of red, green, blue and white.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Primaries(pub [[f64; 2]; 4]);

impl Named for Primaries {
    const NAMED: &[(&str, Self)] = &[
        ("rec709", Self::REC709),
        ("p3d65", Self::P3_D65),
        ("rec2020", Self::REC2020),
        ("adobergb", Self::ADOBE_RGB),
        ("acescg", Self::AP1),
        ("aces2065-1", Self::AP0),
        ("xyz", Self::XYZ),
    ];
}

impl Primaries {
    pub const REC709: Self = Self([[0.64, 0.33], [0.30, 0.60], [0.15, 0.06], D65]);
    pub const REC2020: Self = Self([[0.708, 0.292], [0.170, 0.797], [0.131, 0.046], D65]);
    pub const P3_D65: Self = Self([[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], D65]);
    pub const P3_DCI: Self = Self([[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], [0.314, 0.351]]);
    pub const P3_D60: Self = Self([[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], ACES_WHITE]);
    pub const ADOBE_RGB: Self = Self([[0.64, 0.33], [0.21, 0.71], [0.15, 0.06], D65]);
    pub const AP0: Self = Self([[0.7347, 0.2653], [0.0, 1.0], [0.0001, -0.077], ACES_WHITE]);
    pub const AP1: Self = Self([[0.713, 0.293], [0.165, 0.830], [0.128, 0.044], ACES_WHITE]);
    pub const XYZ: Self = Self([[1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0 / 3.0, 1.0 / 3.0]]);

    /// ITU-T H.273 colour primaries.
    pub(super) const CICP: &[(u8, Self)] = &[
        (1, Self::REC709),
        (9, Self::REC2020),
        (12, Self::P3_D65),
        (10, Self::XYZ),
        (5, Self([[0.64, 0.33], [0.29, 0.60], [0.15, 0.06], D65])),
        (6, Self([[0.630, 0.340], [0.310, 0.595], [0.155, 0.070], D65])),
        (11, Self::P3_DCI),
    ];

    /// Takes chromaticities from a file. Rounded copies of well-known ones become exact; meaningless ones give `None`.
    pub fn from_file(xy: [[f64; 2]; 4]) -> Option<Self> {
        let near =
            |known: &Self| known.0.as_flattened().iter().zip(xy.as_flattened()).all(|(a, b)| (a - b).abs() < 6e-4);
        let primaries = Self::NAMED.iter().map(|entry| entry.1).find(near).unwrap_or(Self(xy));
        let volume = primaries.to_xyz().determinant().abs();
        (volume.is_finite() && volume > 1e-6).then_some(primaries)
    }

    /// Takes the XYZ of red, green and blue, which sum to white.
    pub fn from_xyz(to_xyz: Matrix) -> Option<Self> {
        let [red, green, blue] = to_xyz.transposed().0;
        Self::from_file([red, green, blue, to_xyz * [1.0; 3]].map(|[x, y, z]| [x / (x + y + z), y / (x + y + z)]))
    }

    /// RGB to CIE XYZ, with white at Y = 1.
    pub fn to_xyz(self) -> Matrix {
        let [red, green, blue, white] = self.0;
        let unscaled = Matrix::from_columns([red, green, blue].map(|[x, y]| [x, y, 1.0 - x - y]));
        unscaled * Matrix::diagonal(unscaled.inverse() * xy_to_xyz(white))
    }

    /// RGB in these primaries to RGB in `target`, keeping white white.
    pub fn to(self, target: Self) -> Matrix {
        target.to_xyz().inverse() * adapt(BRADFORD, self.adopted_white(), target.adopted_white()) * self.to_xyz()
    }

    /// How much each channel adds to luminance.
    pub fn luminance(self) -> [f64; 3] {
        self.to_xyz().0[1]
    }

    /// The XYZ of what looks white. Files that store XYZ itself name equal energy but hold D65 pictures.
    pub fn adopted_white(self) -> [f64; 3] {
        xy_to_xyz(if self == Self::XYZ { D65 } else { self.0[3] })
    }
}

impl fmt::Display for Primaries {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match Self::NAMED.iter().find(|(_, primaries)| primaries == self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "{:.4?}", self.0),
        }
    }
}

/// The XYZ of a chromaticity at Y = 1.
pub fn xy_to_xyz([x, y]: [f64; 2]) -> [f64; 3] {
    [x / y, 1.0, (1.0 - x - y) / y]
}

/// The von Kries adaptation, in XYZ, that takes the white `from` to the white `to`.
pub fn adapt(cones: Matrix, from: [f64; 3], to: [f64; 3]) -> Matrix {
    let (from, to) = (cones * from, cones * to);
    cones.inverse() * Matrix::diagonal(from_fn(|cone| to[cone] / from[cone])) * cones
}
