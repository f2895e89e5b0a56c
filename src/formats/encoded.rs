//! The bytes of a file that is ready to be written.

use std::io::{self, IoSlice, Seek, Write};
use std::ops::{Deref, DerefMut};

use tempfile::SpooledTempFile;

use crate::pixels::Buffer;

#[derive(Debug)]
pub enum Encoded {
    /// The pieces that the threads made, in order.
    Pieces(Vec<Piece>),
    Spooled(SpooledTempFile),
}

#[derive(Debug)]
pub enum Piece {
    Heap(Vec<u8>),
    /// Memory that the next frame takes over, which spares it the page faults.
    Pooled(Buffer),
}

impl Piece {
    pub fn all(pieces: Vec<Vec<u8>>) -> Vec<Self> {
        pieces.into_iter().map(Self::Heap).collect()
    }
}

impl Deref for Piece {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Pooled(buffer) => buffer,
        }
    }
}

impl DerefMut for Piece {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Pooled(buffer) => buffer,
        }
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
fn write_pieces(pieces: &[Piece], stream: &mut dyn Write) -> io::Result<()> {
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
