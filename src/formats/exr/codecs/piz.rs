//! Decodes PIZ: the words that occur are numbered, each channel goes through a wavelet, and all is Huffman-coded.

use exr::meta::attribute::ChannelDescription;
use fearless_simd::dispatch;

use super::huffman::Huffman;
use super::wavelet::{self, Plane};
use crate::pixels::{Size, resize, simd_level};
use crate::{Error, Result};

pub struct PizDecoder {
    huffman: Huffman,
    /// The word that each number stands for.
    numbered: Box<[u16; 1 << 16]>,
    /// One channel after another.
    planes: Vec<u16>,
}

impl Default for PizDecoder {
    fn default() -> Self {
        Self { huffman: Huffman::default(), numbered: bytemuck::zeroed_box(), planes: Vec::new() }
    }
}

impl PizDecoder {
    pub fn decode(
        &mut self,
        packed: &[u8],
        channels: &[ChannelDescription],
        size: Size,
        block: &mut [u8],
    ) -> Result<()> {
        resize(&mut self.planes, block.len() / 2)?;
        let greatest = self.unpack(packed).ok_or_else(|| Error::new("a PIZ chunk is corrupt"))?;
        let (mut planes, mut line_start, row_bytes) = (&mut self.planes[..], 0, block.len() / size.height);
        for channel in channels {
            let stride = channel.sample_type.bytes_per_sample() / 2;
            let (plane, line_words) = (Plane { width: size.width, height: size.height, stride }, size.width * stride);
            let words = planes.split_off_mut(..line_words * size.height).expect("the block holds these channels");
            for half in 0..stride {
                dispatch!(simd_level(), _simd => match greatest < 1 << 14 {
                    true => wavelet::undo::<false>(&mut words[half..], plane),
                    false => wavelet::undo::<true>(&mut words[half..], plane),
                });
            }
            for (numbers, row) in words.chunks_exact(line_words).zip(block.chunks_exact_mut(row_bytes)) {
                let line = row[line_start..].as_chunks_mut().0.iter_mut();
                line.zip(numbers).for_each(|(word, &number)| *word = self.numbered[usize::from(number)].to_le_bytes());
            }
            line_start += 2 * line_words;
        }
        Ok(())
    }

    /// Fills `numbered` and `planes`, and gives the greatest number.
    fn unpack(&mut self, mut packed: &[u8]) -> Option<usize> {
        // A bit for each word says whether it occurs. Only the bytes from `first` to `last` are stored, and 0 always does.
        let [first, last] = bytemuck::pod_read_unaligned::<[u16; 2]>(packed.split_off(..4)?).map(u16::from_le);
        let bitmap =
            packed.split_off(..(usize::from(last) + 1).saturating_sub(first.into())).filter(|_| last < 1 << 13)?;
        let mut greatest = 0;
        for (&byte, place) in bitmap.iter().zip(first..).filter(|(byte, _)| **byte != 0) {
            for bit in u16::from(place == 0)..8 {
                self.numbered[(greatest + 1) % (1 << 16)] = 8 * place + bit;
                greatest += usize::from(byte >> bit & 1);
            }
        }
        // What a corrupt chunk gives must not depend on the chunks before it.
        self.numbered[greatest + 1..].fill(0);
        self.huffman.decode(packed.get(4..)?, &mut self.planes).map(|()| greatest)
    }
}
