//! Encodes an image in any format.

use std::io::{self, IoSlice, Read, Seek, Write};
use std::path::Path;

use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::interleave::interleave;
use super::{Encode, FileFormat, Header, Image, Layout, Pixels, Stamp, exr, hdr, jpeg, pfm, png, tiff, webp};
use crate::error::contain;
use crate::files::{is_stream, write_whole, write_with};
use crate::memory::Need;
use crate::{Error, Result};

/// An EXR for a stream moves from memory to a nameless file once it is larger than this.
const SPOOLED_BYTES: usize = 16 << 20;

/// When a format that can hold alpha gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    UnlessOpaque,
    Always,
}

/// An image that is already in the colour space and sample type that its format takes, and how to write it.
pub struct Writer<'a> {
    pub image: &'a Image,
    pub format: FileFormat,
    pub settings: &'a Encode,
    pub alpha: Alpha,
    pub stamp: Stamp,
}

/// The bytes of a file.
#[derive(Debug)]
pub enum Encoded {
    /// The pieces that the threads made.
    Pieces(Vec<Vec<u8>>),
    Spooled(SpooledTempFile),
}

impl Writer<'_> {
    /// The memory that writing pixels of this layout takes, for an image that came with `header`.
    pub fn need(layout: Layout, format: FileFormat, header: &Header, settings: &Encode) -> Need {
        match format {
            FileFormat::Exr => Need::shared(SPOOLED_BYTES as u64) + exr::writing_need(layout, header, settings),
            // These encoders hold their input or their output twice.
            FileFormat::Tiff | FileFormat::WebP => Need::shared(layout.bytes().saturating_mul(3)),
            _ => Need { shared: layout.bytes(), per_thread: 1 << 20 },
        }
    }

    /// Writes the file so that it appears whole or not at all, making missing folders.
    pub fn save(&self, path: &Path) -> Result<()> {
        if self.format == FileFormat::Exr && !is_stream(path) {
            return write_with(path, |file| self.write_exr(file));
        }
        let mut encoded = self.encode().map_err(|error| error.in_file(path))?;
        write_whole(path, |file| encoded.write_to(file))
    }

    /// An EXR goes out a few chunks at a time, because the layers that it keeps may be far larger than the image.
    fn write_exr(&self, file: &mut (impl Read + Write + Seek + Send)) -> Result<()> {
        contain(|| exr::write(self.image, self.settings, &self.stamp.unsealed(), file))?;
        Ok(self.stamp.seal_file(file)?)
    }

    pub fn encode(&self) -> Result<Encoded> {
        let Self { image, format, settings, alpha, stamp } = *self;
        let channels = match (format, alpha) {
            (FileFormat::RawRgba, _) => 4,
            _ if !format.has_alpha() => 3,
            (_, Alpha::Always) => 4,
            (_, Alpha::UnlessOpaque) if !image.opaque => 4,
            _ => 3,
        };
        let text = stamp.unsealed();
        let mut pieces = match format {
            FileFormat::Exr => {
                let mut file = SpooledTempFile::new(SPOOLED_BYTES);
                return self.write_exr(&mut file).map(|()| Encoded::Spooled(file));
            }
            FileFormat::Hdr => hdr::write(image, &text),
            FileFormat::Pfm => pfm::write(image),
            FileFormat::Png => png::write(image, channels, settings.compression, &text)?,
            FileFormat::Jpeg => jpeg::write(image, settings.quality.unwrap_or(jpeg::USUAL_QUALITY), &text)?,
            FileFormat::Tiff => tiff::write(image, channels, settings.compression, &text)?,
            FileFormat::WebP => webp::write(image, channels, &text)?,
            FileFormat::RawRgb | FileFormat::RawRgba => {
                strips(image.size().height, 32).map(|rows| interleaved(&image.pixels, rows, channels)).collect()
            }
        };
        if format.holds_text() {
            stamp.seal(&mut pieces, format);
        }
        Ok(Encoded::Pieces(pieces))
    }
}

impl Encoded {
    pub fn write_to(&mut self, stream: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Pieces(pieces) => write_pieces(pieces, stream),
            Self::Spooled(file) => file.rewind().and_then(|()| io::copy(file, stream)).map(drop),
        }
    }
}

/// Writes many pieces at a time, which a file system takes faster.
fn write_pieces(pieces: &[Vec<u8>], stream: &mut dyn Write) -> io::Result<()> {
    let mut pieces: Vec<_> = pieces.iter().filter(|piece| !piece.is_empty()).map(|piece| IoSlice::new(piece)).collect();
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
