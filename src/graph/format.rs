//! Texture formats.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::image::Sample;
use crate::{Error, Result, text};

/// How a texture stores its pixels. `quantise.wgsl` relies on the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Four encoded bytes.
    Rgba8Unorm,
    /// Four half floats.
    Rgba16Float,
    /// Three small floats without sign, in four bytes.
    Rg11b10Ufloat,
    /// Four floats.
    Rgba32Float,
    /// One encoded byte: red, which reads back as grey.
    R8Unorm,
    /// One float: red, which reads back as grey.
    Depth32Float,
}

impl Format {
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("rgba8unorm", Self::Rgba8Unorm),
        ("rgba16float", Self::Rgba16Float),
        ("rg11b10ufloat", Self::Rg11b10Ufloat),
        ("r11g11b10", Self::Rg11b10Ufloat),
        ("rgba32float", Self::Rgba32Float),
        ("r8unorm", Self::R8Unorm),
        ("depth32float", Self::Depth32Float),
    ];

    pub(crate) fn bytes_per_pixel(self) -> u64 {
        match self {
            Self::R8Unorm => 1,
            Self::Rgba8Unorm | Self::Rg11b10Ufloat | Self::Depth32Float => 4,
            Self::Rgba16Float => 8,
            Self::Rgba32Float => 16,
        }
    }

    /// The smallest sample type that holds all of this format's values.
    pub(crate) fn sample(self) -> Sample {
        match self {
            Self::Rgba8Unorm | Self::R8Unorm => Sample::U8,
            Self::Rgba16Float | Self::Rg11b10Ufloat => Sample::F16,
            Self::Rgba32Float | Self::Depth32Float => Sample::F32,
        }
    }

    pub(crate) fn channels(self) -> usize {
        match self {
            Self::R8Unorm | Self::Depth32Float => 1,
            Self::Rg11b10Ufloat => 3,
            _ => 4,
        }
    }

    /// The smallest format for RGBA of a sample type.
    pub(crate) fn holding(sample: Sample) -> Self {
        match sample {
            Sample::U8 => Self::Rgba8Unorm,
            Sample::F16 => Self::Rgba16Float,
            Sample::U16 | Sample::F32 => Self::Rgba32Float,
        }
    }

    /// Whether samples of a type come back from this format unchanged.
    pub(crate) fn holds(self, sample: Sample) -> bool {
        self != Self::Rg11b10Ufloat && Self::holding(sample).sample() <= self.sample()
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        text::choose("format", name, Self::NAMED)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::NAMED.iter().find(|(_, format)| format == self).map_or("", |(name, _)| name))
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
