//! Radiance HDR: a text header, then pixels of three mantissas and a shared exponent.

mod header;
mod read;
mod rgbe;
mod write;

use std::sync::Arc;

use super::codec::{Encoder, Outline, Reader, Writing};
use super::encoded::{Encoded, Piece};
use super::options::ReadOptions;
use super::source::Source;
use crate::Result;
use crate::image::Header;
use crate::pixels::{Pixels, Sample};

pub struct Hdr;

impl Reader for Hdr {
    fn name(&self) -> &'static str {
        "HDR"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        header::recognise(start)
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        Outline::guessed(source, read::size(source)?, Sample::F32, options)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read::read(source, options)
    }
}

impl Encoder for Hdr {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        Ok(writing.sealed(Piece::all(write::write(writing.image, &writing.stamp.unsealed()))))
    }
}
