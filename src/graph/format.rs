//! Texture formats.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::named::{Named, choices};
use crate::pixels::Sample;
use crate::{Error, Result, text};

choices! {
    /// How a texture stores its pixels. A format of one channel reads back as grey.
    pub enum Format {
        /// Four encoded bytes.
        Rgba8Unorm = "rgba8unorm",
        /// Four bytes that a GPU encodes with the sRGB curve as it writes, and decodes before it filters.
        Rgba8UnormSrgb = "rgba8unorm-srgb",
        /// Three encoded values of ten bits, and an alpha of two.
        Rgb10a2Unorm = "rgb10a2unorm",
        /// Four half floats.
        Rgba16Float = "rgba16float",
        /// Three small floats without sign, in four bytes.
        Rg11b10Ufloat = "rg11b10ufloat" | "r11g11b10",
        /// Four floats.
        Rgba32Float = "rgba32float",
        /// Two half floats.
        Rg16Float = "rg16float",
        /// Two floats.
        Rg32Float = "rg32float",
        /// One encoded byte.
        R8Unorm = "r8unorm",
        /// One half float.
        R16Float = "r16float",
        /// One float.
        R32Float = "r32float",
        /// One float, as an engine's depth buffer holds it.
        Depth32Float = "depth32float",
    }
}

impl Format {
    pub(crate) fn bytes_per_pixel(self) -> u64 {
        if self.is_emulated() { 4 } else { (self.channels() * self.sample().bytes()) as u64 }
    }

    /// Whether it packs a pixel into four bytes that no sample type matches, so that a wider one holds its values.
    pub(crate) fn is_emulated(self) -> bool {
        matches!(self, Self::Rg11b10Ufloat | Self::Rgba8UnormSrgb | Self::Rgb10a2Unorm)
    }

    /// The smallest sample type that holds all of this format's values.
    pub(crate) fn sample(self) -> Sample {
        match self {
            Self::Rgba8Unorm | Self::R8Unorm => Sample::U8,
            Self::Rgb10a2Unorm => Sample::U16,
            Self::Rgba16Float | Self::Rgba8UnormSrgb | Self::Rg11b10Ufloat | Self::Rg16Float | Self::R16Float => {
                Sample::F16
            }
            Self::Rgba32Float | Self::Rg32Float | Self::R32Float | Self::Depth32Float => Sample::F32,
        }
    }

    pub(crate) fn channels(self) -> usize {
        match self {
            Self::R8Unorm | Self::R16Float | Self::R32Float | Self::Depth32Float => 1,
            Self::Rg16Float | Self::Rg32Float => 2,
            Self::Rg11b10Ufloat => 3,
            _ => 4,
        }
    }

    /// The smallest format for so many channels of a sample type.
    pub(crate) fn holding(sample: Sample, channels: usize) -> Self {
        match (sample, channels) {
            (Sample::U8, _) => Self::Rgba8Unorm,
            (Sample::F16, 1) => Self::R16Float,
            (Sample::F16, 2) => Self::Rg16Float,
            (Sample::F16, _) => Self::Rgba16Float,
            (Sample::U16 | Sample::F32, 1) => Self::R32Float,
            (Sample::U16 | Sample::F32, 2) => Self::Rg32Float,
            (Sample::U16 | Sample::F32, _) => Self::Rgba32Float,
        }
    }

    /// Whether grey or RGB of a sample type comes back from this format unchanged.
    pub(crate) fn holds(self, sample: Sample) -> bool {
        matches!(self.channels(), 1 | 4) && !self.is_emulated() && Self::holding(sample, 4).sample() <= self.sample()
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
        f.pad(self.name())
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
