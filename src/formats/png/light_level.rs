//! The content light levels of a PQ picture, which CTA-861.3 defines and the cLLI chunk holds.

use rayon::prelude::*;

use crate::pixels::Pixels;

/// MaxCLL and MaxFALL in cd/m²: the greatest and the mean of each pixel's brightest channel.
pub fn measure(pixels: &Pixels) -> [f64; 2] {
    const CODES: usize = 1 << 16;
    let nits: Vec<f32> = (0..CODES).into_par_iter().map(|code| decode_pq(code as f32 / (CODES - 1) as f32)).collect();
    let of_row = |y| {
        let [red, green, blue, _] = pixels.rgba_lines(y);
        let brightest = red.iter().zip(green).zip(blue).map(|((red, green), blue)| red.max(green).max(blue));
        let levels = brightest.map(|signal| f64::from(nits[(signal * (CODES - 1) as f32 + 0.5) as usize]));
        levels.fold([0.0; 2], |[most, sum], level| [level.max(most), sum + level])
    };
    // Rows are summed in order, so that the result does not depend on the threads.
    let rows: Vec<[f64; 2]> = (0..pixels.size().height).into_par_iter().map(of_row).collect();
    let [most, sum] = rows.into_iter().fold([0.0; 2], |[most, sum], row| [row[0].max(most), sum + row[1]]);
    [most, sum / pixels.size().area() as f64]
}

fn decode_pq(signal: f32) -> f32 {
    10_000.0 * moxcms::TransferCharacteristics::Smpte2084.linearize(signal.into()) as f32
}
