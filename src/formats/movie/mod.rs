//! Movies, which the user's own ffmpeg encodes from raw frames.

mod arguments;
mod ffmpeg;

use std::path::Path;

use super::codec::{Encoder, Writing};
use super::encoded::Encoded;
use super::raw::Raw;
use crate::Result;
pub use ffmpeg::Movie;

pub struct OneFrame;

impl Encoder for OneFrame {
    /// Gives what [`Movie::write`] takes.
    fn encode(&self, writing: &Writing) -> Result<Encoded> {
        Raw.encode(writing)
    }

    fn save(&self, writing: &Writing, path: &Path) -> Result<()> {
        let mut movie = Movie::open(path, writing.format)?;
        movie.start(writing)?;
        movie.write(&mut self.encode(writing)?)?;
        movie.close()
    }
}
