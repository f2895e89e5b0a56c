//! Writes an image in any format.

use std::path::Path;

use super::codec::{Encoder, Writing};
use super::encoded::Encoded;
use super::registry::encoder_for;
use crate::Result;
use crate::image::{Encode, FileFormat, Header};
use crate::memory::Need;
use crate::pixels::{Layout, check_room};

impl Writing<'_> {
    /// The memory that writing pixels of this layout takes, for an image that came with `header`.
    pub fn need(layout: Layout, format: FileFormat, header: &Header, settings: &Encode) -> Need {
        encoder_for(format).need(layout, header, settings)
    }

    /// Writes the file so that it appears whole or not at all, making missing folders.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.encoder().map_err(|error| error.in_file(path))?.save(self, path)
    }

    pub fn encode(&self) -> Result<Encoded> {
        self.encoder()?.encode(self)
    }

    /// Some encoders allocate inside libraries, which abort the process if memory runs out, so room is looked for first.
    fn encoder(&self) -> Result<&'static dyn Encoder> {
        let encoder = encoder_for(self.format);
        check_room(encoder.need(self.image.pixels.layout(), &self.image.header, self.settings).shared as usize)?;
        Ok(encoder)
    }
}
