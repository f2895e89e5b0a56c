//! Decodes DWAA and DWAB, which compress colour lossily, alpha by run lengths, and all else by deflate.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use exr::meta::attribute::{ChannelDescription, SampleType};
use half::f16;

use super::dct::{BLOCKS, Blocks, TO_LINEAR};
use super::dwa_rules::{Scheme, classify};
use super::huffman::Huffman;
use super::zip::Inflater;
use crate::pixels::{Size, resize};
use crate::{Error, Result};

pub struct DwaDecoder {
    huffman: Huffman,
    inflater: Inflater,
    blocks: Box<Blocks>,
    /// The channels of one lossless scheme, one after another.
    planes: Vec<u8>,
    runs: Vec<u8>,
    ac: Vec<u16>,
    dc: Vec<u16>,
}

impl Default for DwaDecoder {
    fn default() -> Self {
        let (huffman, inflater, planes, runs, ac, dc) = Default::default();
        Self { huffman, inflater, blocks: bytemuck::zeroed_box(), planes, runs, ac, dc }
    }
}

/// Where a chunk's pixels go.
struct Rows<'a> {
    bytes: &'a mut [u8],
    size: Size,
    channels: &'a [ChannelDescription],
    /// For each channel, where its line lies in a row.
    lines: Vec<Range<usize>>,
}

impl Rows<'_> {
    fn line(&mut self, y: usize, channel: usize) -> &mut [u8] {
        let row_bytes = self.lines[self.lines.len() - 1].end;
        &mut self.bytes[y * row_bytes..][self.lines[channel].clone()]
    }
}

fn corrupt() -> Error {
    Error::new("a DWA chunk is corrupt")
}

impl DwaDecoder {
    pub fn decode(
        &mut self,
        mut packed: &[u8],
        channels: &[ChannelDescription],
        size: Size,
        block: &mut [u8],
    ) -> Result<()> {
        // Blocks are padded to 8×8, and run-length coding at worst doubles its input.
        let most = 2 * (size.width + 7) * (size.height + 7) * (block.len() / size.area() as usize) + packed.len();
        let counts: [u64; 11] = bytemuck::pod_read_unaligned(packed.split_off(..88).ok_or_else(corrupt)?);
        let counts = Some(counts.map(u64::from_le)).filter(|counts| counts.iter().all(|&count| count <= most as u64));
        let [
            version,
            plain_bytes,
            plain_packed,
            ac_packed,
            dc_packed,
            runs_packed,
            runs_bytes,
            unrun_bytes,
            ac_words,
            dc_words,
            ac_codec,
        ] = counts.ok_or_else(corrupt)?.map(|count| count as usize);
        let classes = classify(version, &mut packed, channels).filter(|_| version <= 2).ok_or_else(corrupt)?;
        let sections = [plain_packed, ac_packed, dc_packed, runs_packed].map(|len| packed.split_off(..len));
        let [Some(plain), Some(ac), Some(dc), Some(runs)] = sections else { return Err(corrupt()) };

        let lines = channels.iter().scan(0, |end, channel| {
            Some(std::mem::replace(end, *end + size.width * channel.sample_type.bytes_per_sample())..*end)
        });
        let mut rows = Rows { bytes: block, size, channels, lines: lines.collect() };
        let schemes = &classes.schemes;
        let of_scheme = |scheme| (0..channels.len()).filter(move |&channel| schemes[channel] == scheme);

        resize(&mut self.planes, plain_bytes)?;
        self.inflater.plain(plain, &mut self.planes).ok_or_else(corrupt)?;
        copy_planes(&self.planes, of_scheme(Scheme::Deflate), &mut rows).ok_or_else(corrupt)?;

        resize(&mut self.runs, runs_bytes)?;
        resize(&mut self.planes, unrun_bytes)?;
        self.inflater
            .plain(runs, &mut self.runs)
            .and_then(|()| expand_runs(&self.runs, &mut self.planes))
            .ok_or_else(corrupt)?;
        join_byte_planes(&self.planes, of_scheme(Scheme::RunLength), &mut rows).ok_or_else(corrupt)?;

        resize(&mut self.ac, ac_words)?;
        resize(&mut self.dc, dc_words)?;
        let has_ac = match ac_codec {
            0 if ac_words > 0 => self.huffman.decode(ac, &mut self.ac),
            0 | 1 => self.inflater.plain(ac, cast_slice_mut(&mut self.ac)),
            _ => None,
        };
        has_ac.ok_or_else(corrupt)?;
        if dc_words > 0 {
            self.inflater.inflate(dc, cast_slice_mut(&mut self.dc)).map_err(|_| corrupt())?;
        }
        let (mut ac, mut dc) = (&self.ac[..], &self.dc[..]);
        let decode = |group: &Vec<usize>| decode_group(&mut self.blocks, group, &mut ac, &mut dc, &mut rows);
        classes.dct_groups.iter().try_for_each(decode).ok_or_else(corrupt)
    }
}

fn copy_planes(mut planes: &[u8], channels: impl Iterator<Item = usize>, rows: &mut Rows) -> Option<()> {
    for channel in channels {
        for y in 0..rows.size.height {
            let line = rows.line(y, channel);
            line.copy_from_slice(planes.split_off(..line.len())?);
        }
    }
    Some(())
}

/// A negative count is followed by so many bytes, and any other by one that is repeated.
fn expand_runs(mut runs: &[u8], mut bytes: &mut [u8]) -> Option<()> {
    while !bytes.is_empty() {
        let count = runs.split_off_first()?.cast_signed();
        let len = usize::from(count.unsigned_abs());
        match count {
            ..0 => bytes.split_off_mut(..len)?.copy_from_slice(runs.split_off(..len)?),
            _ => bytes.split_off_mut(..len + 1)?.fill(*runs.split_off_first()?),
        }
    }
    Some(())
}

/// Each channel is stored as all its first bytes, then all its second ones, and so on.
fn join_byte_planes(mut planes: &[u8], channels: impl Iterator<Item = usize>, rows: &mut Rows) -> Option<()> {
    fn join<const BYTES: usize>(planes: &[u8], start: usize, line: &mut [u8]) {
        let (samples, area) = (line.as_chunks_mut::<BYTES>().0, planes.len() / BYTES);
        let lines: [&[u8]; BYTES] = std::array::from_fn(|byte| &planes[byte * area + start..][..samples.len()]);
        for (x, sample) in samples.iter_mut().enumerate() {
            (0..BYTES).for_each(|byte| sample[byte] = lines[byte][x]);
        }
    }
    let Size { width, height } = rows.size;
    for channel in channels {
        let own = planes.split_off(..rows.lines[channel].len() * height)?;
        let join = if rows.channels[channel].sample_type == SampleType::F16 { join::<2> } else { join::<4> };
        (0..height).for_each(|y| join(own, y * width, rows.line(y, channel)));
    }
    Some(())
}

/// Decodes one channel, or red, green and blue together, taking their coefficients off `ac` and `dc`.
fn decode_group(blocks: &mut Blocks, group: &[usize], ac: &mut &[u16], dc: &mut &[u16], rows: &mut Rows) -> Option<()> {
    let Size { width, height } = rows.size;
    let (across, down) = (width.div_ceil(8), height.div_ceil(8));
    let dc = dc.split_off(..group.len() * across * down)?;
    let curve = (group.len() == 3 || !rows.channels[group[0]].quantize_linearly).then(|| &**TO_LINEAR);
    for (row, first) in (0..down).flat_map(|row| (0..across).step_by(BLOCKS).map(move |first| (row, first))) {
        blocks.halves[..group.len()].as_flattened_mut().fill([0; BLOCKS]);
        for block in 0..BLOCKS.min(across - first) {
            for place in 0..group.len() {
                blocks.read(place, block, dc[(place * down + row) * across + first + block], ac)?;
            }
        }
        blocks.transform(group.len());
        for (batch, &channel) in blocks.halves.iter().zip(group) {
            for (places, y) in batch.as_chunks::<8>().0.iter().zip(8 * row..height) {
                let mut pixels = [[0; 8]; BLOCKS];
                for (block, pixels) in pixels.iter_mut().enumerate() {
                    *pixels = match curve {
                        Some(curve) => std::array::from_fn(|x| curve[usize::from(places[x][block])]),
                        None => std::array::from_fn(|x| places[x][block]),
                    };
                }
                let (pixels, sample_type) = (pixels.as_flattened(), rows.channels[channel].sample_type);
                let line = &mut rows.line(y, channel)[8 * first * sample_type.bytes_per_sample()..];
                if sample_type == SampleType::F16 {
                    line.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, half)| *to = half.to_le_bytes());
                } else {
                    let floats = pixels.iter().map(|&half| f16::from_bits(half).to_f32());
                    line.as_chunks_mut().0.iter_mut().zip(floats).for_each(|(to, float)| *to = float.to_le_bytes());
                }
            }
        }
    }
    Some(())
}
