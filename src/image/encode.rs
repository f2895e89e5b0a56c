//! The settings for writing a file.

use super::FileFormat;
use crate::color::{Primaries, REFERENCE_NITS, Transfer};
use crate::named::Named;
use crate::pixels::Sample;
use crate::{Error, Result};

/// How hard, or with which of OpenEXR's codecs, to compress.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Fast,
    Small,
    Codec(::exr::compression::Compression),
}

impl Named for Compression {
    const NAMED: &[(&str, Self)] = {
        use ::exr::compression::Compression::*;
        &[
            ("fast", Self::Fast),
            ("small", Self::Small),
            ("none", Self::Codec(Uncompressed)),
            ("rle", Self::Codec(RLE)),
            ("zips", Self::Codec(ZIP1)),
            ("zip", Self::Codec(ZIP16)),
            ("piz", Self::Codec(PIZ)),
            ("pxr24", Self::Codec(PXR24)),
            ("b44", Self::Codec(B44)),
            ("b44a", Self::Codec(B44A)),
            ("dwaa", Self::Codec(DWAA(None))),
            ("dwab", Self::Codec(DWAB(None))),
        ]
    };
}

impl Compression {
    pub fn exr_codec(self) -> ::exr::compression::Compression {
        if let Self::Codec(codec) = self { codec } else { ::exr::compression::Compression::ZIP16 }
    }

    /// A compressor for the formats that deflate with libdeflate.
    pub fn deflater(self) -> libdeflater::Compressor {
        let level = libdeflater::CompressionLvl::new(if self == Self::Small { 7 } else { 1 });
        libdeflater::Compressor::new(level.unwrap_or_default())
    }
}

/// A whole zlib stream.
pub fn zlib(deflater: &mut libdeflater::Compressor, data: &[u8]) -> Vec<u8> {
    let mut packed = vec![0; deflater.zlib_compress_bound(data.len())];
    let len = deflater.zlib_compress(data, &mut packed).expect("the buffer is as long as the bound");
    packed.truncate(len);
    packed
}

/// A chain's `[encode]` table. `None` leaves the choice to the format and the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encode {
    pub transfer: Option<Transfer>,
    pub primaries: Option<Primaries>,
    pub depth: Option<u8>,
    pub alpha: Option<bool>,
    /// The display colour that the result is laid over, from 0 to 1.
    pub background: Option<[f64; 3]>,
    /// The luminance of linear 1 in PQ and HLG, in cd/m².
    pub white_nits: f64,
    pub dither: bool,
    pub compression: Compression,
    pub quality: Option<u8>,
    /// Whether an EXR output keeps the input's other layers.
    pub keep_layers: bool,
}

impl Encode {
    pub const DEFAULT: Self = Self {
        transfer: None,
        primaries: None,
        depth: None,
        alpha: None,
        background: None,
        white_nits: REFERENCE_NITS,
        dither: false,
        compression: Compression::Fast,
        quality: None,
        keep_layers: true,
    };

    /// Whether a file of this format gets the result's alpha.
    pub fn keeps_alpha(&self, format: FileFormat) -> bool {
        format.has_alpha() && self.alpha.unwrap_or(!format.is_movie()) && self.background.is_none()
    }

    /// Whether the picture lies over black, in which case alpha plays no part from the start.
    pub fn flattens(&self, format: FileFormat) -> bool {
        !self.keeps_alpha(format) && self.background.is_none()
    }

    /// Refuses settings that a format cannot follow, before any work is done.
    pub fn check(&self, format: FileFormat) -> Result<()> {
        format.sample(self.depth, Sample::U8, false)?;
        if matches!(self.compression, Compression::Codec(_)) && matches!(format, FileFormat::Png | FileFormat::Tiff) {
            return Err(Error::new(format!("{} cannot be written with one of EXR's codecs", format.name()))
                .hint("set encode.compression to `fast` or `small`"));
        }
        if format == FileFormat::Mp4 && self.alpha == Some(true) {
            return Err(Error::new("H.264 holds no alpha").hint("write a .mov, or leave encode.alpha out"));
        }
        if format == FileFormat::WebP && self.quality.is_some_and(|quality| quality < 100) {
            return Err(Error::new("WebP is written losslessly, so encode.quality would have no effect")
                .hint("leave it out or set it to 100, or write a JPEG"));
        }
        Ok(())
    }
}
