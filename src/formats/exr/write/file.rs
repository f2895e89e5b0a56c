//! Lays parts out as a file: their headers, the table of chunks, and the chunks as they are made.

use std::io::{BufWriter, Seek, SeekFrom, Write};

use super::part::WrittenPart;
use crate::Result;
use crate::formats::exr::basics::{MAGIC, flags};

pub fn write_file(parts: &[WrittenPart], file: &mut (impl Write + Seek + Send)) -> Result<()> {
    let multipart = parts.len() > 1;
    let version = flags::VERSION
        | flags::LONG_NAMES
        | if multipart { flags::MULTIPART } else { 0 }
        | if parts.iter().any(WrittenPart::is_deep) { flags::DEEP } else { 0 };
    let mut head = [MAGIC, version.to_le_bytes()].concat();
    head.extend(parts.iter().flat_map(|part| part.attributes.to_bytes()).chain(multipart.then_some(0)));

    let mut offset = (head.len() + 8 * parts.iter().map(WrittenPart::chunk_count).sum::<usize>()) as u64;
    let mut file = BufWriter::with_capacity(1 << 16, file);
    file.seek(SeekFrom::Start(offset))?;
    for (number, part) in (0u32..).zip(parts) {
        let number = if multipart { &number.to_le_bytes()[..] } else { &[] };
        part.for_each_chunk(|chunk| {
            head.extend(offset.to_le_bytes());
            offset += (number.len() + chunk.len()) as u64;
            Ok(file.write_all(number).and_then(|()| file.write_all(chunk))?)
        })?;
    }
    file.rewind()?;
    Ok(file.write_all(&head).and_then(|()| file.flush())?)
}
