//! TIFF.

mod bands;
mod errors;
mod patched;
mod read;
mod samples;
mod write;

use std::sync::Arc;

use super::codec::{Encoder, Outline, Reader, Writing};
use super::encoded::{Encoded, Piece};
use super::options::ReadOptions;
use super::source::Source;
use crate::Result;
use crate::image::{Encode, Header};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels, Sample};

pub struct Tiff;

impl Reader for Tiff {
    fn name(&self) -> &'static str {
        "TIFF"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        matches!(start, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        Outline::guessed(source, read::size(source)?, Sample::F32, options)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read::read(source, options)
    }
}

impl Encoder for Tiff {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        Ok(writing.sealed(Piece::all(write::write(writing)?)))
    }

    /// The encoder holds its input or its output twice.
    fn need(&self, layout: Layout, _: &Header, _: &Encode) -> Need {
        Need::shared(layout.bytes().saturating_mul(3))
    }
}
