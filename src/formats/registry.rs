//! Every format that is read or written.

use std::path::Path;

use super::codec::{Encoder, Reader};
use super::signatures::refusal;
use super::{exr, hdr, jpeg, movie, pfm, png, raw, tga, tiff, webp};
use crate::image::FileFormat;
use crate::{Error, Result};

const READERS: &[&dyn Reader] = &[&exr::Exr, &png::Png, &jpeg::Jpeg, &tiff::Tiff, &webp::WebP, &pfm::Pfm, &hdr::Hdr];

/// Whether a file's name is that of an image that can be read.
pub fn is_image_name(path: &Path) -> bool {
    let extensions = ["exr", "sxr", "hdr", "pic", "pfm", "png", "jpg", "jpeg", "tif", "tiff", "webp", "tga"];
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// Knows an input's format by its first bytes.
pub fn reader_for(start: &[u8]) -> Result<&'static dyn Reader> {
    match (READERS.iter().find(|reader| reader.recognises(start)), refusal(start)) {
        (Some(reader), _) => Ok(*reader),
        (None, Some(refusal)) => Err(refusal),
        // A TGA has no signature, so it comes after everything that has.
        _ if tga::Tga.recognises(start) => Ok(&tga::Tga),
        _ if start.is_empty() => Err(Error::new("the file is empty").hint("render or copy it again")),
        _ => Err(Error::new("not an image that postfx reads")
            .hint("give an EXR, HDR, PFM, PNG, JPEG, TIFF, WebP or TGA file")),
    }
}

pub fn encoder_for(format: FileFormat) -> &'static dyn Encoder {
    match format {
        FileFormat::Exr => &exr::Exr,
        FileFormat::Hdr => &hdr::Hdr,
        FileFormat::Pfm => &pfm::Pfm,
        FileFormat::Png => &png::Png,
        FileFormat::Jpeg => &jpeg::Jpeg,
        FileFormat::Tiff => &tiff::Tiff,
        FileFormat::WebP => &webp::WebP,
        FileFormat::RawRgb | FileFormat::RawRgba => &raw::Raw,
        FileFormat::Mp4 | FileFormat::Mov => &movie::OneFrame,
    }
}
