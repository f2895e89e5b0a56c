//! Names the formats that we do not read.

use crate::{Error, ErrorKind};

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

/// The error for a file that starts with the signature of one of them.
pub fn refusal(start: &[u8]) -> Option<Error> {
    let has =
        |&&(at, signature, _): &&(usize, &[u8], &str)| start.get(at..).is_some_and(|it| it.starts_with(signature));
    let (.., name) = UNREAD.iter().find(has)?;
    Some(Error::of_kind(ErrorKind::Unsupported, format!("postfx does not read {name} files")).hint(match *name {
        "KTX" => "convert it first: ktx extract FILE converted",
        "MP4 or QuickTime" => "take its frames out first: ffmpeg -i FILE frame.%04d.png",
        _ => "convert it first: oiiotool FILE -o converted.tif",
    }))
}
