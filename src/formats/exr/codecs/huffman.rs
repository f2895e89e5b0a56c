//! Decodes the Huffman code of PIZ and DWA, whose symbols are 16-bit words and one more for a run.
//!
//! The code is canonical, with the longest words lowest. So a word's first bits nearly always tell its length, and only
//! that small table lies on the path from one word to the next.

use fearless_simd::dispatch;

use crate::pixels::simd_level;

/// In bits. The format allows 58, which would take 10¹² symbols to reach.
const LONGEST: usize = 56;
const PREFIX_BITS: usize = 13;
/// Three words of this length fit in one load of 64 bits from any bit.
const LONGEST_QUICK: usize = 19;
const HEADER_BYTES: usize = 20;
/// The table's lengths from this one up stand for runs of unused symbols, and the last for a long run.
const FIRST_GAP: u64 = 59;
const LONG_GAP: u64 = 63;
/// The run's symbol may be 65536, so it takes no place among the words.
const RUN: u32 = u32::MAX;

pub struct Huffman {
    /// The length of every word that starts with these bits, or 0 if they differ or are long.
    lengths: Box<[u8; 1 << PREFIX_BITS]>,
    /// For each length, its least word in the highest bits.
    least: [u64; 64],
    /// For each length, what added to a word gives its place among the `symbols`.
    offsets: [u64; 64],
    symbols: Vec<u32>,
    /// Each symbol of the table with its length, as it is read.
    listed: Vec<(u32, u8)>,
}

impl Default for Huffman {
    fn default() -> Self {
        Self {
            lengths: bytemuck::zeroed_box(),
            least: [0; 64],
            offsets: [0; 64],
            symbols: Vec::new(),
            listed: Vec::new(),
        }
    }
}

/// At least 57 bits from `position` on, with the first highest. Past the end they are zero.
#[inline(always)]
fn peek(bytes: &[u8], position: usize) -> u64 {
    let rest = bytes.get(position / 8..).unwrap_or_default();
    let eight = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
    u64::from_be_bytes(eight) << (position % 8)
}

impl Huffman {
    /// Fills `words`. `None` if the data is corrupt, or holds another number of them.
    pub fn decode(&mut self, packed: &[u8], words: &mut [u16]) -> Option<()> {
        let (header, rest) = packed.split_first_chunk::<HEADER_BYTES>()?;
        let [first, last, _, bits, _] = bytemuck::pod_read_unaligned::<[u32; 5]>(header).map(u32::from_le);
        let data = self.read_table(rest, first, last)?;
        self.prepare()?;
        let end = dispatch!(simd_level(), _simd => self.read_words(data, words))?;
        (end == bits as usize && end <= 8 * data.len()).then_some(())
    }

    /// Gives what follows the table.
    fn read_table<'a>(&mut self, bytes: &'a [u8], mut symbol: u32, last: u32) -> Option<&'a [u8]> {
        let mut position = 0;
        self.listed.clear();
        while symbol <= last && last <= 1 << 16 {
            let bits = peek(bytes, position);
            let (length, long_gap) = (bits >> 58, (bits >> 50 & 0xff) + 2 + LONG_GAP - FIRST_GAP);
            if (1..FIRST_GAP).contains(&length) {
                self.listed.push((if symbol == last { RUN } else { symbol }, length as u8));
            }
            symbol += if length == LONG_GAP { long_gap } else { (length + 2).saturating_sub(FIRST_GAP).max(1) } as u32;
            position += if length == LONG_GAP { 14 } else { 6 };
        }
        bytes.get(position.div_ceil(8)..).filter(|_| Some(symbol) == last.checked_add(1))
    }

    fn prepare(&mut self) -> Option<()> {
        let (mut counts, mut places) = ([0u64; 64], [0; 64]);
        self.listed.iter().for_each(|&(_, length)| counts[usize::from(length)] += 1);
        self.lengths.fill(0);
        let (mut word, mut place) = (0u64, 0u64);
        for length in (1..=LONGEST).rev() {
            let end = Some(word + counts[length]).filter(|&end| end <= 1 << length)?;
            self.least[length] = if counts[length] > 0 { word << (64 - length) } else { u64::MAX };
            (self.offsets[length], places[length]) = (place.wrapping_sub(word), place as usize);
            if length <= LONGEST_QUICK {
                let prefixes =
                    (word << PREFIX_BITS).div_ceil(1 << length) as usize..(end << PREFIX_BITS >> length) as usize;
                self.lengths.get_mut(prefixes).unwrap_or_default().fill(length as u8);
            }
            (word, place) = (end / 2, place + counts[length]);
        }
        (place == self.listed.len() as u64).then_some(())?;
        self.symbols.resize(self.listed.len(), 0);
        for &(symbol, length) in &self.listed {
            self.symbols[places[usize::from(length)]] = symbol;
            places[usize::from(length)] += 1;
        }
        Some(())
    }

    #[inline(always)]
    fn symbol(&self, bits: u64, length: usize) -> Option<u32> {
        let word = bits.wrapping_shr((length as u32).wrapping_neg());
        self.symbols.get(word.wrapping_add(self.offsets[length % 64]) as usize).copied()
    }

    /// Gives how many bits that took.
    #[inline(always)]
    fn read_words(&self, data: &[u8], words: &mut [u16]) -> Option<usize> {
        let (mut position, mut done) = (0, 0);
        while done < words.len() {
            'quick: while let Some(three) = words[done..].first_chunk_mut::<3>() {
                let mut bits = peek(data, position);
                for word in three {
                    let length = usize::from(self.lengths[(bits >> (64 - PREFIX_BITS)) as usize]);
                    let symbol = self.symbol(bits, length).unwrap_or(RUN);
                    if length == 0 || symbol == RUN {
                        break 'quick;
                    }
                    (*word, bits, position, done) = (symbol as u16, bits << (length % 64), position + length, done + 1);
                }
            }
            if done == words.len() {
                break;
            }
            let bits = peek(data, position);
            let length = match self.lengths[(bits >> (64 - PREFIX_BITS)) as usize] {
                0 => (1..=LONGEST).find(|&length| bits & !1 >= self.least[length])?,
                length => length.into(),
            };
            position += length;
            let (word, count) = match self.symbol(bits, length)? {
                RUN => {
                    // A run of nothing would let corrupt data go on for ever.
                    let count = Some((peek(data, position) >> 56) as usize).filter(|&count| count > 0)?;
                    position += 8;
                    (words[done.checked_sub(1)?], count)
                }
                symbol => (symbol as u16, 1),
            };
            words.get_mut(done..done + count)?.fill(word);
            done += count;
        }
        Some(position)
    }
}
