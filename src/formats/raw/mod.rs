//! Raw video: whole pixels, row after row, with no header.

use super::codec::{Encoder, Writing};
use super::encoded::{Encoded, Piece};
use super::strips::interleaved;
use crate::Result;

pub struct Raw;

impl Encoder for Raw {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        let pixels = &writing.image.pixels;
        Ok(Encoded::Pieces(vec![Piece::Pooled(interleaved(pixels, 0..pixels.size().height, writing.channels())?)]))
    }
}
