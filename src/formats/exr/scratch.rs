//! Bounds the memory that threads hold while they decode or encode bands. A band of many channels is tens of MB.

use exr::compression::Compression;

use crate::memory::affordable_threads;

/// So many bytes may always be held, however small the part is.
const ALWAYS_ALLOWED: u64 = 64 << 20;

/// The bytes that a thread holds to decode or encode one band.
pub fn scratch_bytes(codec: Compression, row_bytes: usize, rows: usize) -> u64 {
    // There are the chunk, the pixels and the codec's own buffers, of which the exr crate's codecs have several.
    let copies =
        if matches!(codec, Compression::ZIP1 | Compression::ZIP16 | Compression::Uncompressed) { 3 } else { 6 };
    (row_bytes as u64).saturating_mul(copies * rows as u64)
}

/// How many threads may work on a part. Together they hold at most half of its pixels.
pub fn threads_for(bytes_each: u64, part_bytes: u64) -> usize {
    let most = (part_bytes / 2).max(ALWAYS_ALLOWED) / bytes_each.max(1);
    affordable_threads(bytes_each).min(most.max(1) as usize)
}
