//! JPEG.

mod gain_map;
mod read;
mod segments;
mod write;

use std::sync::Arc;

use super::codec::{Encoder, Outline, Reader, Writing};
use super::encoded::{Encoded, Piece};
use super::options::ReadOptions;
use super::source::Source;
use crate::Result;
use crate::image::Header;
use crate::pixels::{Pixels, Sample};
pub use segments::rgb_of_ycbcr;

pub struct Jpeg;

impl Reader for Jpeg {
    fn name(&self) -> &'static str {
        "JPEG"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        start.starts_with(&[0xff, 0xd8, 0xff])
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        Outline::guessed(source, read::size(source)?, Sample::U8, options)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read::read(source, options)
    }
}

impl Encoder for Jpeg {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        Ok(writing.sealed(Piece::all(write::write(writing)?)))
    }
}
