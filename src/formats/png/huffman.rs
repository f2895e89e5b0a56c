//! Fits a code for deflate's literals and lengths to how often each occurs.

/// The 256 bytes, the end of a block, and 29 classes of match length.
pub const SYMBOLS: usize = 286;
/// In bits. Deflate allows 15, but four codes and the rest of a byte should fit in 64.
pub const LONGEST_CODE: u32 = 14;

pub struct Code {
    /// First bit lowest.
    pub words: [u64; SYMBOLS],
    pub lengths: [u32; SYMBOLS],
}

impl Code {
    /// Every symbol gets a word, so the counts may be those of a sample.
    pub fn fitted(counts: &[u32; SYMBOLS]) -> Self {
        let mut rarest_first: [usize; SYMBOLS] = std::array::from_fn(|symbol| symbol);
        rarest_first.sort_by_key(|&symbol| counts[symbol]);
        // Counting rare symbols as commoner flattens the tree.
        let mut least = 1 + (counts.iter().sum::<u32>() >> LONGEST_CODE);
        loop {
            let depths = leaf_depths(rarest_first.map(|symbol| counts[symbol].max(least)));
            if depths[0] <= LONGEST_CODE {
                let mut lengths = [0; SYMBOLS];
                rarest_first.into_iter().zip(depths).for_each(|(symbol, depth)| lengths[symbol] = depth);
                return Self::canonical(lengths);
            }
            least *= 2;
        }
    }

    /// RFC 1951, 3.2.2.
    fn canonical(lengths: [u32; SYMBOLS]) -> Self {
        let mut next_word = [0u64; LONGEST_CODE as usize + 2];
        lengths.iter().for_each(|&length| next_word[length as usize + 1] += 1);
        (1..next_word.len()).for_each(|length| next_word[length] = (next_word[length - 1] + next_word[length]) << 1);
        let words = lengths.map(|length| {
            let word = next_word[length as usize];
            next_word[length as usize] += 1;
            word.reverse_bits() >> (64 - length)
        });
        Self { words, lengths }
    }
}

/// Huffman's tree. The leaves come lightest first and branches are made in that order too, so no heap is needed.
fn leaf_depths(leaves: [u32; SYMBOLS]) -> [u32; SYMBOLS] {
    const NODES: usize = 2 * SYMBOLS - 1;
    let (mut weights, mut parents) = ([u32::MAX; NODES], [0; NODES]);
    weights[..SYMBOLS].copy_from_slice(&leaves);
    let (mut leaf, mut branch) = (0, SYMBOLS);
    for parent in SYMBOLS..NODES {
        let adopt_lightest = |()| {
            let child = if leaf < SYMBOLS && weights[leaf] <= weights[branch] { &mut leaf } else { &mut branch };
            parents[*child] = parent;
            *child += 1;
            weights[*child - 1]
        };
        weights[parent] = [(); 2].map(adopt_lightest).iter().sum();
    }
    let mut depths = [0; NODES];
    (0..NODES - 1).rev().for_each(|node| depths[node] = depths[parents[node]] + 1);
    std::array::from_fn(|leaf| depths[leaf])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_counts_give_a_complete_code_within_the_limit() {
        let mut random = fastrand::Rng::with_seed(1);
        for steepness in 0..40 {
            let counts = [(); SYMBOLS].map(|()| (2e5 * random.f64().powi(steepness * steepness)) as u32);
            let lengths = Code::fitted(&counts).lengths;
            assert!(lengths.iter().all(|length| (1..=LONGEST_CODE).contains(length)));
            // Kraft's equality, without which zlib refuses a code.
            assert_eq!(lengths.iter().map(|&length| 0.5f64.powi(length as i32)).sum::<f64>(), 1.0);
        }
    }
}
