//! Knows an input's format by its first bytes.

use super::{hdr, tga};
use crate::{Error, Result};

/// How much of a file [`InputFormat::recognise`] needs.
pub const PROBE_BYTES: usize = 4096;

/// Formats that we do not read: where their signature stands, what it is, and their name.
const UNREAD: &[(usize, &[u8], &str)] = &[
    (0, b"SDPX", "DPX"),
    (0, b"XPDS", "DPX"),
    (0, b"\x80\x2a\x5f\xd7", "Cineon"),
    (0, b"\xff\x0a", "JPEG XL"),
    (4, b"JXL ", "JPEG XL"),
    (4, b"jP  ", "JPEG 2000"),
    (0, b"\xff\x4f\xff\x51", "JPEG 2000"),
    (0, b"\xabKTX", "KTX"),
    (0, b"DDS ", "DDS"),
    (0, b"8BPS", "Photoshop"),
    (0, b"GIF8", "GIF"),
    (0, b"BM", "BMP"),
    (0, b"P5", "PGM"),
    (0, b"P6", "PPM"),
    (0, b"\x01\xda", "SGI"),
    (4, b"ftypavi", "AVIF"),
    (4, b"ftyphei", "HEIF"),
    (4, b"ftypmif", "HEIF"),
    (4, b"ftyp", "MP4 or QuickTime"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputFormat {
    Exr,
    Hdr,
    Png,
    Jpeg,
    Tiff,
    WebP,
    Pfm,
    Tga,
}

impl InputFormat {
    pub fn recognise(start: &[u8]) -> Result<Self> {
        let unread =
            UNREAD.iter().find(|(at, signature, _)| start.get(*at..).is_some_and(|it| it.starts_with(signature)));
        match (start, unread) {
            ([0x76, 0x2f, 0x31, 0x01, ..], _) => Ok(Self::Exr),
            ([0x89, b'P', b'N', b'G', ..], _) => Ok(Self::Png),
            ([0xff, 0xd8, 0xff, ..], _) => Ok(Self::Jpeg),
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => Ok(Self::Tiff),
            ([b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..], _) => Ok(Self::WebP),
            ([b'P', b'F' | b'f', space, ..], _) if space.is_ascii_whitespace() => Ok(Self::Pfm),
            _ if hdr::recognise(start) => Ok(Self::Hdr),
            (_, Some((.., name))) => Err(Error::new(format!("postfx does not read {name} files")).hint(match *name {
                "KTX" => "convert it first: ktx extract FILE converted",
                "MP4 or QuickTime" => "take its frames out first: ffmpeg -i FILE frame.%04d.png",
                _ => "convert it first: oiiotool FILE -o converted.tif",
            })),
            _ if tga::recognise(start) => Ok(Self::Tga),
            ([], _) => Err(Error::new("the file is empty").hint("render or copy it again")),
            _ => Err(Error::new("not an image that postfx reads")
                .hint("give an EXR, HDR, PFM, PNG, JPEG, TIFF, WebP or TGA file")),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Exr => "EXR",
            Self::Hdr => "HDR",
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Tiff => "TIFF",
            Self::WebP => "WebP",
            Self::Pfm => "PFM",
            Self::Tga => "TGA",
        }
    }
}
