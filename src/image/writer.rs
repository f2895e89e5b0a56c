//! Encodes an image in any format.

use std::io::{self, IoSlice, Write};
use std::path::Path;

use rayon::prelude::*;

use super::interleave::interleave;
use super::{Encode, FileFormat, Image, Pixels, Stamp, exr, hdr, jpeg, pfm, png, tiff, webp, write_whole};
use crate::error::contain;
use crate::{Error, Result};

/// When a format that can hold alpha gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    UnlessOpaque,
    Always,
}

/// The bytes of a file, in the pieces that the threads made.
#[derive(Debug)]
pub struct Encoded(pub(super) Vec<Vec<u8>>);

impl Encoded {
    /// Encodes an image that is already in the colour space and sample type that `format` takes.
    pub(crate) fn new(
        image: &Image,
        format: FileFormat,
        settings: &Encode,
        alpha: Alpha,
        stamp: Stamp,
    ) -> Result<Self> {
        let channels = match (format, alpha) {
            (FileFormat::RawRgba, _) => 4,
            _ if !format.has_alpha() => 3,
            (_, Alpha::Always) => 4,
            (_, Alpha::UnlessOpaque) if !image.opaque => 4,
            _ => 3,
        };
        let text = stamp.unsealed();
        let pieces = contain(|| match format {
            FileFormat::Exr => exr::write(image, settings, &text),
            FileFormat::Hdr => Ok(hdr::write(image, &text)),
            FileFormat::Pfm => Ok(pfm::write(image)),
            FileFormat::Png => png::write(image, channels, settings.compression, &text),
            FileFormat::Jpeg => jpeg::write(image, settings.quality.unwrap_or(jpeg::USUAL_QUALITY), &text),
            FileFormat::Tiff => tiff::write(image, channels, settings.compression, &text),
            FileFormat::WebP => webp::write(image, channels, &text),
            FileFormat::RawRgb | FileFormat::RawRgba => {
                Ok(strips(image.size().height, 32).map(|rows| interleaved(&image.pixels, rows, channels)).collect())
            }
        })?;
        let mut encoded = Self(pieces);
        if format.holds_text() {
            stamp.seal(&mut encoded, format);
        }
        Ok(encoded)
    }

    /// Writes the file so that it appears whole or not at all, making missing folders.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), |file| self.write_to(file))
    }

    /// Writes the bytes to a stream, many pieces at a time, which a file system takes faster.
    pub fn write_to(&self, stream: &mut dyn Write) -> io::Result<()> {
        let mut pieces: Vec<_> =
            self.0.iter().filter(|piece| !piece.is_empty()).map(|piece| IoSlice::new(piece)).collect();
        let mut rest = &mut pieces[..];
        while !rest.is_empty() {
            match stream.write_vectored(rest) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut rest, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Rows `rows` as whole pixels of `channels` samples.
pub(super) fn interleaved(pixels: &Pixels, rows: std::ops::Range<usize>, channels: usize) -> Vec<u8> {
    let row_bytes = pixels.layout().line_bytes() * channels;
    let mut bytes = vec![0; row_bytes * rows.len()];
    let each_row = bytes.par_chunks_exact_mut(row_bytes).zip(rows).with_min_len(64);
    each_row.for_each(|(row, y)| interleave(pixels.layout(), pixels.row(y), channels, row));
    bytes
}

/// Splits the rows into runs of `rows`, for threads to encode side by side.
pub(super) fn strips(height: usize, rows: usize) -> impl IndexedParallelIterator<Item = std::ops::Range<usize>> {
    (0..height.div_ceil(rows)).into_par_iter().map(move |strip| strip * rows..height.min((strip + 1) * rows))
}

/// Refuses a picture that is too wide or too tall for a format.
pub(super) fn check_sides(image: &Image, format: FileFormat, longest: usize) -> Result<()> {
    if image.size().width.max(image.size().height) > longest {
        let message =
            format!("{} is too large for {}, which ends at {longest} pixels a side", image.size(), format.name());
        return Err(Error::new(message).hint("write a PNG, or add a `resize` pass"));
    }
    Ok(())
}
