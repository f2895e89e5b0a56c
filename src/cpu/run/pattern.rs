//! How the lanes of a load lie. It is found when the load runs, so it works for any shader's arithmetic.

use crate::cpu::lanes::LANES;

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Adjacent,
    EveryOther,
    /// Each texel twice, as when enlarging, but for the first if `skip` is 1.
    Doubled {
        skip: usize,
    },
    Scattered,
}

impl Pattern {
    #[inline(always)]
    pub fn of(x: &[u32; LANES], y: &[u32; LANES]) -> Self {
        /// How far each lane lies from the first, at a stride of so many half texels.
        const fn offsets(halves: u32, skip: u32) -> [u32; LANES] {
            let (mut offsets, mut lane) = ([0; LANES], 0);
            while lane < LANES {
                offsets[lane] = (lane as u32 + skip) * halves / 2;
                lane += 1;
            }
            offsets
        }
        static PATTERNS: [(Pattern, [u32; LANES]); 4] = [
            (Pattern::Adjacent, offsets(2, 0)),
            (Pattern::EveryOther, offsets(4, 0)),
            (Pattern::Doubled { skip: 0 }, offsets(1, 0)),
            (Pattern::Doubled { skip: 1 }, offsets(1, 1)),
        ];
        let span = x[LANES - 1].wrapping_sub(x[0]);
        let candidate =
            PATTERNS.iter().find(|(_, offsets)| offsets[LANES - 1] == span && offsets[2] == x[2].wrapping_sub(x[0]));
        let Some(&(pattern, ref offsets)) = candidate else { return Self::Scattered };
        let mut strays = 0;
        for ((x_lane, y_lane), offset) in x.iter().zip(y).zip(offsets) {
            strays |= x_lane.wrapping_sub(*offset) ^ x[0] | y_lane ^ y[0];
        }
        if strays == 0 { pattern } else { Self::Scattered }
    }
}
