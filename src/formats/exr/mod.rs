//! OpenEXR. The container is read here, so that parts are inflated only when
//! needed, on our own threads, and one part that cannot be read does not spoil the others.

mod attributes;
mod bands;
mod basics;
mod beauty;
mod chroma;
mod codecs;
mod container;
mod contents;
mod cryptomatte;
mod decode;
mod feed;
mod layers;
mod origin;
mod read;
mod scratch;
mod tags;
mod write;

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use tempfile::SpooledTempFile;

use super::codec::{Encoder, LayerName, Outline, Reader, Writing, save_encoded};
use super::encoded::Encoded;
use super::options::ReadOptions;
use super::source::Source;
use crate::Result;
use crate::error::contain;
use crate::files::{is_stream, write_with};
use crate::image::{Encode, Feed, Header};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels};
pub use contents::{LayerInfo, contents};
pub use cryptomatte::{CryptomatteInfo, cryptomatte_info, matte_outline, read_matte};

/// An EXR for a stream moves from memory to a nameless file once it is larger than this.
const SPOOLED_BYTES: usize = 16 << 20;

pub struct Exr;

impl Reader for Exr {
    fn name(&self) -> &'static str {
        "EXR"
    }

    fn recognises(&self, start: &[u8]) -> bool {
        start.starts_with(&basics::MAGIC)
    }

    fn outline(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<Outline> {
        read::outline(source, options)
    }

    fn read(&self, source: &Arc<Source>, options: &ReadOptions) -> Result<(Pixels, Header)> {
        read::read(source, options)
    }

    fn layers(&self, source: &Arc<Source>) -> Result<Option<Vec<LayerName>>> {
        let name = |layer: layers::Layer| LayerName { name: layer.name, stem: layer.stem, view: layer.other_view };
        Ok(Some(beauty::readable(&layers::of(&container::Container::open(source)?)).into_iter().map(name).collect()))
    }

    fn attributes(&self, source: &Arc<Source>) -> Result<Vec<(String, String)>> {
        let parts = container::Container::open(source)?.parts;
        let of_part = |part: &container::Part| {
            part.attributes
                .names()
                .filter_map(|name| part.attributes.shown(&name).map(|value| (name, value)))
                .collect::<Vec<_>>()
        };
        Ok(parts.iter().flat_map(of_part).collect())
    }

    fn feed(&self, outlines: &[&Outline]) -> Result<Box<dyn Feed>> {
        Ok(Box::new(feed::PartFeed::new(outlines)?))
    }
}

/// An EXR goes out a few chunks at a time, because the layers that it keeps may be far larger than the image.
impl Encoder for Exr {
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        let mut file = SpooledTempFile::new(SPOOLED_BYTES);
        write_sealed(writing, &mut file).map(|()| Encoded::Spooled(file))
    }

    fn save(&self, writing: &Writing, path: &Path) -> Result<()> {
        if is_stream(path) {
            save_encoded(self, writing, path)
        } else {
            write_with(path, |file| write_sealed(writing, file))
        }
    }

    fn need(&self, layout: Layout, header: &Header, settings: &Encode) -> Need {
        Need::shared(layout.bytes().min(SPOOLED_BYTES as u64)) + write::writing_need(layout, header, settings)
    }
}

fn write_sealed(writing: &Writing, file: &mut (impl Read + Write + Seek + Send)) -> Result<()> {
    contain(|| write::write(writing, file))?;
    Ok(writing.stamp.seal_file(file)?)
}
