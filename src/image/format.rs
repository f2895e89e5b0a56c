//! File formats, and what each can hold.

use std::path::Path;
use std::str::FromStr;

use crate::pixels::Sample;
use crate::{Error, Result, text};

/// A kind of image file that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// OpenEXR.
    Exr,
    /// Radiance HDR.
    Hdr,
    /// Portable FloatMap.
    Pfm,
    /// PNG.
    Png,
    /// JPEG.
    Jpeg,
    /// TIFF.
    Tiff,
    /// WebP, written losslessly.
    WebP,
    /// Headerless video over black: `rgb24`, or `rgb48le` at a depth of 16.
    RawRgb,
    /// Headerless video with alpha: `rgba`, or `rgba64le` at a depth of 16.
    RawRgba,
    /// An H.264 movie, made by ffmpeg.
    Mp4,
    /// A ProRes movie, made by ffmpeg.
    Mov,
}

impl FileFormat {
    const EXTENSIONS: &[(&str, Self)] = &[
        ("exr", Self::Exr),
        ("png", Self::Png),
        ("jpg", Self::Jpeg),
        ("jpeg", Self::Jpeg),
        ("tif", Self::Tiff),
        ("tiff", Self::Tiff),
        ("webp", Self::WebP),
        ("hdr", Self::Hdr),
        ("pic", Self::Hdr),
        ("pfm", Self::Pfm),
        ("raw", Self::RawRgb),
        ("rgba", Self::RawRgba),
        ("mp4", Self::Mp4),
        ("mov", Self::Mov),
    ];

    /// The format that a file name asks for.
    pub fn for_path(path: &Path) -> Result<Self> {
        let extension = path.extension().ok_or_else(|| {
            Error::new("the name has no extension").hint("end it in .png, .exr or .jpg, or give --format")
        });
        extension.and_then(|extension| extension.to_string_lossy().parse()).map_err(|error| error.in_file(path))
    }

    /// The same, but a stream whose name asks for none gets PNG.
    pub(crate) fn for_output(path: &Path) -> Result<Self> {
        Self::for_path(path).or_else(|error| crate::files::is_stream(path).then_some(Self::Png).ok_or(error))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Exr => "EXR",
            Self::Hdr => "HDR",
            Self::Pfm => "PFM",
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Tiff => "TIFF",
            Self::WebP => "WebP",
            Self::RawRgb | Self::RawRgba => "raw video",
            Self::Mp4 => "H.264",
            Self::Mov => "ProRes",
        }
    }

    pub(crate) fn has_alpha(self) -> bool {
        !matches!(self, Self::Jpeg | Self::Hdr | Self::Pfm | Self::RawRgb | Self::Mp4)
    }

    /// Whether one file holds all the frames of a shot.
    pub fn is_movie(self) -> bool {
        matches!(self, Self::Mp4 | Self::Mov)
    }

    /// Whether it has a place for text, and so for tags and for the stamp that `--resume` looks for.
    pub(crate) fn holds_text(self) -> bool {
        !matches!(self, Self::Pfm | Self::RawRgb | Self::RawRgba)
    }

    /// The sample type to write: the `depth` asked for, else the one that suits `input`.
    pub(crate) fn sample(self, depth: Option<u8>, input: Sample, hdr_signal: bool) -> Result<Sample> {
        let wide = input == Sample::U16 || hdr_signal;
        let (usual, depths): (_, &[_]) = match self {
            Self::Exr if matches!(input, Sample::F32 | Sample::U16) => (32, &[(16, Sample::F16), (32, Sample::F32)]),
            Self::Exr => (16, &[(16, Sample::F16), (32, Sample::F32)]),
            Self::Hdr | Self::Pfm => (32, &[(32, Sample::F32)]),
            Self::Tiff => (if wide { 16 } else { 8 }, &[(8, Sample::U8), (16, Sample::U16), (32, Sample::F32)]),
            Self::Png => (if wide { 16 } else { 8 }, &[(8, Sample::U8), (16, Sample::U16)]),
            Self::Mov => (16, &[(16, Sample::U16)]),
            Self::RawRgb | Self::RawRgba | Self::Mp4 => {
                (if hdr_signal { 16 } else { 8 }, &[(8, Sample::U8), (16, Sample::U16)])
            }
            Self::Jpeg | Self::WebP => (8, &[(8, Sample::U8)]),
        };
        let depth = depth.unwrap_or(usual);
        depths.iter().find(|entry| entry.0 == depth).map(|entry| entry.1).ok_or_else(|| {
            let depths = text::list(depths.iter().map(|entry| entry.0.to_string()));
            Error::new(format!("{} cannot be written at depth {depth}", self.name()))
                .hint(format!("set encode.depth to one of {depths}, or write a TIFF, which takes any"))
        })
    }
}

impl FromStr for FileFormat {
    type Err = Error;

    fn from_str(extension: &str) -> Result<Self> {
        if ["mkv", "webm", "avi"].contains(&&*extension.to_lowercase()) {
            return Err(Error::new("postfx writes movies as .mp4 and .mov")
                .hint("for another kind, pipe the frames into ffmpeg with `-o -`"));
        }
        text::choose("output format", extension.trim_start_matches('.'), Self::EXTENSIONS)
    }
}
