//! PNG.

mod chunks;
mod deflate;
mod filter;
mod huffman;
mod light_level;
mod quick;
mod read;
mod strips;
mod write;

use std::sync::Arc;

use super::codec::{Encoder, Outline, Reader, Writing};
use super::encoded::Encoded;
use super::options::ReadOptions;
use super::source::Source;
use crate::Result;
use crate::image::{Encode, Header};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels, Sample};

pub struct Png;

impl Reader for Png {
    fn name(&self) -> &'static str {
        "PNG"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        start.starts_with(b"\x89PNG")
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        Outline::guessed(source, read::size(source)?, Sample::U16, options)
    }

    fn attributes(&self, source: &Arc<Source>) -> Result<Vec<(String, String)>> {
        read::texts(source)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read::read(source, options)
    }
}

impl Encoder for Png {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        write::write(writing)
    }

    /// A strip's buffer has room for the longest codes.
    fn need(&self, layout: Layout, _: &Header, _: &Encode) -> Need {
        Need { shared: layout.bytes().saturating_mul(2), per_thread: 1 << 20 }
    }
}
