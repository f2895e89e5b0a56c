//! The settings for writing a file.

use super::{FileFormat, Sample};
use crate::color::{Primaries, Transfer};
use crate::{Error, Result};

/// How hard, or with which of OpenEXR's codecs, to compress.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Fast,
    Small,
    Codec(::exr::compression::Compression),
}

impl Compression {
    pub const NAMED: &[(&str, Self)] = {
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

    /// A compressor for the formats that deflate with libdeflate.
    pub(super) fn deflater(self) -> libdeflater::Compressor {
        let level = libdeflater::CompressionLvl::new(if self == Self::Small { 7 } else { 1 });
        libdeflater::Compressor::new(level.unwrap_or_default())
    }
}

/// A whole zlib stream.
pub(super) fn zlib(deflater: &mut libdeflater::Compressor, data: &[u8]) -> Vec<u8> {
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
    pub dither: bool,
    pub compression: Compression,
    pub quality: u8,
    /// Whether an EXR output keeps the input's other layers.
    pub keep_layers: bool,
}

impl Encode {
    pub const DEFAULT: Self = Self {
        transfer: None,
        primaries: None,
        depth: None,
        alpha: None,
        dither: false,
        compression: Compression::Fast,
        quality: 90,
        keep_layers: true,
    };

    /// Refuses settings that a format cannot follow, before any work is done.
    pub fn check(&self, format: FileFormat) -> Result<()> {
        format.sample(self.depth, Sample::U8, false)?;
        if matches!(self.compression, Compression::Codec(_)) && matches!(format, FileFormat::Png | FileFormat::Tiff) {
            return Err(Error::new(format!("{} cannot be written with one of EXR's codecs", format.name()))
                .hint("set encode.compression to `fast` or `small`"));
        }
        Ok(())
    }
}
