//! A view of a TIFF in which some tags of its first page have other values.

use std::io::{self, BufReader};

use positioned_io::{ReadAt, Size, SizeCursor};
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, Tag, Type};

use crate::Result;
use crate::formats::source::Source;

pub type Tiff<'a> = Decoder<BufReader<SizeCursor<&'a Source>>>;

pub struct Patched<'a> {
    pub source: &'a Source,
    /// Each offset, and the bytes that are read there.
    patches: Vec<(u64, Vec<u8>)>,
}

impl<'a> Patched<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, patches: Vec::new() }
    }

    /// Gives a new value to a tag that the file has.
    pub fn set(&mut self, tiff: &mut Tiff, tag: Tag, value: u32) -> Result<()> {
        let order = tiff.byte_order();
        let stored = |number: u64, len: usize| match order {
            ByteOrder::LittleEndian => number.to_le_bytes()[..len].to_vec(),
            ByteOrder::BigEndian => number.to_be_bytes()[8 - len..].to_vec(),
        };
        let is_big_tiff = self.source.read(2, 2)? == stored(43, 2);
        let (head_bytes, entry_bytes, count_bytes) = if is_big_tiff { (8, 20, 8) } else { (2, 12, 4) };
        let mut entry = tiff.ifd_pointer().map_or(0, |pointer| pointer.0) + head_bytes;
        while self.source.read(entry, 2)? != stored(tag.to_u16().into(), 2) {
            entry += entry_bytes;
        }
        let fields = [stored(Type::LONG.to_u16().into(), 2), stored(1, count_bytes), stored(value.into(), 4)];
        self.patches.push((entry + 2, fields.concat()));
        Ok(())
    }
}

impl ReadAt for Patched<'_> {
    fn read_at(&self, start: u64, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.source.read_at(start, bytes)?;
        for (offset, &value) in self.patches.iter().flat_map(|(offset, patch)| (*offset..).zip(patch)) {
            let place = offset.checked_sub(start).and_then(|place| bytes[..len].get_mut(place as usize));
            place.into_iter().for_each(|byte| *byte = value);
        }
        Ok(len)
    }
}

impl Size for &Patched<'_> {
    fn size(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.source.len()))
    }
}
