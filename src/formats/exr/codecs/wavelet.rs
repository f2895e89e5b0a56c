//! Undoes PIZ's Haar wavelet, in place.

/// One plane among some words.
#[derive(Clone, Copy)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    /// How many words apart its samples lie: 2 for either half of a float.
    pub stride: usize,
}

/// From a mean and a difference to the two values. Values of more than 14 bits were transformed modulo 2¹⁶.
#[inline(always)]
fn split<const IS_WIDE: bool>(mean: u16, difference: u16) -> [u16; 2] {
    if IS_WIDE {
        let second = mean.wrapping_sub(difference >> 1);
        [second.wrapping_add(difference) ^ 0x8000, second]
    } else {
        let first = mean.wrapping_add(difference & 1).wrapping_add_signed(difference.cast_signed() >> 1);
        [first, first.wrapping_sub(difference)]
    }
}

#[inline(always)]
fn split_square<const IS_WIDE: bool>(upper: [u16; 2], lower: [u16; 2]) -> [[u16; 2]; 2] {
    let (left, right) = (split::<IS_WIDE>(upper[0], lower[0]), split::<IS_WIDE>(upper[1], lower[1]));
    [split::<IS_WIDE>(left[0], right[0]), split::<IS_WIDE>(left[1], right[1])]
}

/// The plane starts at the first of the `words`.
#[inline(always)]
pub fn undo<const IS_WIDE: bool>(words: &mut [u16], Plane { width, height, stride }: Plane) {
    let row = width * stride;
    for spacing in (0..width.min(height).ilog2()).rev().map(|level| 1 << level) {
        let (right, squares) = (spacing * stride, width / (2 * spacing));
        for top in (0..height / (2 * spacing)).map(|square| 2 * spacing * square * row) {
            let (upper, lower) = words[top..].split_at_mut(spacing * row);
            if right == 1 {
                // Three quarters of the work are here, in a form that vectorises.
                for (upper, lower) in upper.as_chunks_mut().0.iter_mut().zip(lower.as_chunks_mut().0) {
                    [*upper, *lower] = split_square::<IS_WIDE>(*upper, *lower);
                }
            } else {
                for x in (0..squares).map(|square| 2 * right * square) {
                    [[upper[x], upper[x + right]], [lower[x], lower[x + right]]] =
                        split_square::<IS_WIDE>([upper[x], upper[x + right]], [lower[x], lower[x + right]]);
                }
            }
            if width & spacing != 0 {
                let x = 2 * right * squares;
                [upper[x], lower[x]] = split::<IS_WIDE>(upper[x], lower[x]);
            }
        }
        if height & spacing != 0 {
            let last = &mut words[height / (2 * spacing) * 2 * spacing * row..];
            for x in (0..squares).map(|square| 2 * right * square) {
                [last[x], last[x + right]] = split::<IS_WIDE>(last[x], last[x + right]);
            }
        }
    }
}
