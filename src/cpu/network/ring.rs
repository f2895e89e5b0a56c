//! The latest rows of a feature map.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use crate::Result;
use crate::pixels::{Buffer, Pool, Sample, Size};
use crate::plan::{FeatureMap, TILE};

/// How many channels are worked on at once.
pub const BLOCK: usize = 16;

/// Some channels of one pixel.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [f32; BLOCK]);

/// The same as half floats. Rings then take half the memory, and converting costs no more than moving floats did.
pub type Stored = [u16; BLOCK];

#[inline(always)]
pub fn widen(stored: &[Stored], blocks: &mut [Block]) {
    Sample::F16.load(cast_slice(stored), cast_slice_mut(blocks));
}

#[inline(always)]
pub fn narrow(blocks: &[Block], stored: &mut [Stored]) {
    Sample::F16.store(cast_slice(blocks), cast_slice_mut(stored));
}

/// A row is one pixel after another, each with all its blocks. It has a pixel of zeros on the left, and enough on the
/// right that a tile never reads past it.
pub struct Ring {
    /// One row of zeros, and then the rows that are held.
    buffer: Buffer,
    pub size: Size,
    /// How many make a pixel.
    pub blocks: usize,
    held_rows: usize,
    row_len: usize,
}

fn row_len(map: &FeatureMap) -> usize {
    (map.size.width.next_multiple_of(TILE) + 2) * map.channels.div_ceil(BLOCK)
}

impl Ring {
    pub fn bytes(map: &FeatureMap, held_rows: usize) -> usize {
        (held_rows + 1) * row_len(map) * size_of::<Stored>()
    }

    pub fn new(pool: &Pool, map: &FeatureMap, held_rows: usize) -> Result<Self> {
        let (mut buffer, blocks) = (pool.buffer(Self::bytes(map, held_rows))?, map.channels.div_ceil(BLOCK));
        let mut rows = cast_slice_mut::<u8, Stored>(&mut buffer).chunks_exact_mut(row_len(map));
        rows.next().expect("there is a row of zeros").fill(Stored::zeroed());
        for row in rows {
            row[..blocks].fill(Stored::zeroed());
            row[(1 + map.size.width) * blocks..].fill(Stored::zeroed());
        }
        Ok(Self { buffer, size: map.size, blocks, held_rows, row_len: row_len(map) })
    }

    /// A row from its pixel of zeros on. Above and below the map, all of it is zeros.
    pub fn row(&self, y: isize) -> &[Stored] {
        let place = if (0..self.size.height as isize).contains(&y) { 1 + y as usize % self.held_rows } else { 0 };
        &cast_slice(&self.buffer)[place * self.row_len..][..self.row_len]
    }

    /// Some rows, without the zeros at their ends.
    pub fn rows_mut(&mut self, rows: Range<usize>) -> Vec<&mut [Stored]> {
        let held = cast_slice_mut::<u8, Stored>(&mut self.buffer).chunks_exact_mut(self.row_len).skip(1);
        let mut held: Vec<_> = held.map(|row| &mut row[self.blocks..][..self.size.width * self.blocks]).collect();
        held.rotate_left(rows.start % self.held_rows);
        held.truncate(rows.len());
        held
    }
}
