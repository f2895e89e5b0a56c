//! Deflates residuals in one pass (RFC 1951), with a code fitted to a sample. Its only matches are runs of zeros.

use fearless_simd::dispatch;

use super::huffman::{Code, LONGEST_CODE, SYMBOLS};
use crate::Result;
use crate::formats::encoded::Piece;
use crate::pixels::{Pool, simd_level};

const END_OF_BLOCK: usize = 256;
const SHORTEST_MATCH: usize = 3;
const LONGEST_MATCH: usize = 258;
/// Zeros are looked for in groups of so many bytes. Shorter runs save little, and cost a mispredicted branch.
const GROUP: usize = 32;
/// The sample is made of stretches that can hold the longest match.
const STRETCH: usize = (LONGEST_MATCH + 1).next_multiple_of(GROUP);
/// Shorter data is counted whole.
const LEAST_SAMPLED_BYTES: usize = 1 << 16;
/// What a block spends on stating its code.
const HEADER_BYTES: usize = (17 + 3 * 19 + 4 * (SYMBOLS + 1)).div_ceil(8);

/// A block that is not the last, then an empty one that ends on a byte.
pub fn blocks(pool: &Pool, data: &[u8]) -> Result<Piece> {
    let mut counts = Counts([0; SYMBOLS]);
    for (stretch, index) in data.chunks(STRETCH).zip(0..) {
        if data.len() < LEAST_SAMPLED_BYTES || is_sampled(index) {
            tokenize(stretch, &mut counts);
        }
    }
    let code = &Code::fitted(&counts.0);
    let mut bytes = pool.buffer(HEADER_BYTES + data.len() * LONGEST_CODE as usize / 8 + 16)?;
    let len = dispatch!(simd_level(), _simd => {
        let mut writer = Writer { code, bytes: &mut bytes, len: 0, pending: 0, pending_bits: 0 };
        writer.start();
        tokenize(data, &mut writer);
        writer.finish()
    });
    Ok(Piece::Pooled(bytes.truncated(len)))
}

/// One in 16, by Fibonacci hashing. Evenly spaced stretches would see only a few columns at some widths.
fn is_sampled(stretch: u32) -> bool {
    stretch.wrapping_mul(0x9e37_79b9) >> 28 == 0
}

trait Tokens {
    /// At most four.
    fn literals(&mut self, bytes: &[u8]);
    /// A match at a distance of one.
    fn repeat(&mut self, length: Length);
}

#[inline(always)]
fn tokenize(data: &[u8], tokens: &mut impl Tokens) {
    let (mut groups, tail) = data.as_chunks::<GROUP>();
    while let [group, rest @ ..] = groups {
        if *group != [0; GROUP] {
            group.as_chunks::<4>().0.iter().for_each(|four| tokens.literals(four));
            groups = rest;
            continue;
        }
        let zero_groups = groups.iter().take_while(|&&group| group == [0; GROUP]).count();
        groups = &groups[zero_groups..];
        tokens.literals(&[0]);
        let mut left = zero_groups * GROUP - 1;
        while left >= SHORTEST_MATCH {
            tokens.repeat(Length::new(left.min(LONGEST_MATCH)));
            left = left.saturating_sub(LONGEST_MATCH);
        }
        tokens.literals(&[0; SHORTEST_MATCH][..left]);
    }
    tail.chunks(4).for_each(|four| tokens.literals(four));
}

/// A match's length, as in the table of RFC 1951, 3.2.5.
struct Length {
    symbol: usize,
    extra: u64,
    extra_bits: u32,
}

impl Length {
    fn new(bytes: usize) -> Self {
        if bytes == LONGEST_MATCH {
            return Self { symbol: SYMBOLS - 1, extra: 0, extra_bits: 0 };
        }
        let excess = bytes - SHORTEST_MATCH;
        let extra_bits = excess.max(4).ilog2() - 2;
        let symbol = END_OF_BLOCK + 1 + 4 * extra_bits as usize + (excess >> extra_bits);
        Self { symbol, extra: excess as u64 % (1 << extra_bits), extra_bits }
    }
}

struct Counts([u32; SYMBOLS]);

impl Tokens for Counts {
    fn literals(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0[usize::from(byte)] += 1);
    }

    fn repeat(&mut self, length: Length) {
        self.0[length.symbol] += 1;
    }
}

struct Writer<'a> {
    code: &'a Code,
    bytes: &'a mut [u8],
    /// Of whole bytes.
    len: usize,
    pending: u64,
    pending_bits: u32,
}

impl Writer<'_> {
    /// At most 56 bits. Storing eight bytes each time spares a branch.
    #[inline(always)]
    fn put(&mut self, value: u64, bits: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += bits;
        self.bytes[self.len..self.len + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.len += self.pending_bits as usize / 8;
        self.pending >>= self.pending_bits & !7;
        self.pending_bits %= 8;
    }

    /// RFC 1951, 3.2.7.
    #[inline(always)]
    fn start(&mut self) {
        self.put(0b100, 3); // BFINAL off, and BTYPE dynamic
        self.put(SYMBOLS as u64 - 257, 5); // HLIT
        self.put(0, 5); // HDIST: one distance
        self.put(19 - 4, 4); // HCLEN
        // The lengths are plain numbers of four bits; the three ways to repeat one, which come first, go unused.
        (0..19).for_each(|index| self.put(if index < 3 { 0 } else { 4 }, 3));
        let distance_length = 1;
        for length in self.code.lengths.into_iter().chain([distance_length]) {
            self.put(u64::from(length.reverse_bits() >> 28), 4);
        }
    }

    #[inline(always)]
    fn finish(mut self) -> usize {
        self.put(self.code.words[END_OF_BLOCK], self.code.lengths[END_OF_BLOCK]);
        self.put(0, 3); // BFINAL off, and BTYPE stored
        self.put(0, (8 - self.pending_bits) % 8);
        self.put(0xffff_0000, 32); // LEN and NLEN
        self.len
    }
}

impl Tokens for Writer<'_> {
    #[inline(always)]
    fn literals(&mut self, bytes: &[u8]) {
        let (mut value, mut bits) = (0, 0);
        for &byte in bytes {
            value |= self.code.words[usize::from(byte)] << bits;
            bits += self.code.lengths[usize::from(byte)];
        }
        self.put(value, bits);
    }

    #[inline(always)]
    fn repeat(&mut self, Length { symbol, extra, extra_bits }: Length) {
        let bits = self.code.lengths[symbol];
        // The one distance is a zero bit.
        self.put(self.code.words[symbol] | extra << bits, bits + extra_bits + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_inflates(data: &[u8]) {
        let stream = [&blocks(&Pool::default(), data).unwrap()[..], &[0x03, 0x00]].concat();
        let mut inflated = vec![1; data.len()];
        assert_eq!(libdeflater::Decompressor::new().deflate_decompress(&stream, &mut inflated), Ok(data.len()));
        assert!(inflated == data);
    }

    #[test]
    fn runs_of_every_length_inflate() {
        // After 129 groups, the remainders by the longest match come round again.
        (0..=130).for_each(|groups| assert_inflates(&[vec![7; GROUP], vec![0; groups * GROUP], vec![9; 5]].concat()));
    }

    #[test]
    fn bytes_that_the_sample_never_saw_inflate() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut data: Vec<u8> = (0..1 << 22).map(|_| random.u32(..).trailing_zeros() as u8).collect();
        for (stretch, index) in data.chunks_mut(STRETCH).zip(0..) {
            if !is_sampled(index) {
                stretch.fill_with(|| random.u8(100..));
            }
        }
        assert_inflates(&data);
        assert!(blocks(&Pool::default(), &data).unwrap().len() > data.len() * 3 / 2, "the longest words were not used");
    }

    #[test]
    fn noise_beside_an_empty_margin_costs_about_its_entropy_at_any_width() {
        let mut random = fastrand::Rng::with_seed(3);
        let noise: Vec<u8> = (0..1 << 18).map(|_| random.u8(..32)).collect();
        for row_bytes in (2..=50).map(|stretches| stretches * STRETCH) {
            let mut data = noise[..noise.len() / row_bytes * row_bytes].to_vec();
            data.chunks_mut(row_bytes).for_each(|row| row[..row_bytes / 2].fill(0));
            let entropy_bytes = data.len() / 2 * 5 / 8;
            assert!(blocks(&Pool::default(), &data).unwrap().len() < entropy_bytes * 11 / 10, "{row_bytes}");
        }
    }
}
