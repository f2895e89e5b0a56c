//! Tells flicker from fades, cuts and noise.
//!
//! The frames on each side of a frame lead up to some level. In a fade the frame agrees with both sides, and at a cut
//! with one. It flickers if it departs from both, in the same direction.

/// The least departure that counts, as a share of the level.
const LEAST: f64 = 0.03;
/// In a restless shot a departure must be so many times the usual one, but never more than [`MOST`]. That is also what
/// it takes in the first and last frames, which have only one side.
const RESTLESSNESS: f64 = 6.0;
const MOST: f64 = 0.15;
/// More frames in a row than this are a short shot of their own.
const LONGEST_RUN: usize = 3;
/// The light that is added to every level, so that the darkest frames do not seem to change by much.
const DARK: f64 = 2e-4;

#[derive(Clone, Copy)]
pub struct Sample {
    /// Its place in the shot.
    pub place: usize,
    pub level: f64,
}

/// The places of the frames that flicker, each with its level over the one that was expected.
pub fn find(mut samples: Vec<Sample>) -> Vec<(usize, f64)> {
    samples.iter_mut().for_each(|sample| sample.level += DARK);
    let bends = samples.windows(3).map(|three| (2.0 * three[1].level / (three[0].level + three[2].level) - 1.0).abs());
    let tolerance = (RESTLESSNESS * median(bends.collect())).clamp(LEAST, MOST);
    let mut found = Vec::new();
    // A good frame between two bad ones departs from them too, so the worst are taken out first.
    loop {
        let mut suspects: Vec<(f64, usize, usize)> = Vec::new();
        for (start, len) in (0..samples.len()).flat_map(|start| (1..=LONGEST_RUN).map(move |len| (start, len))) {
            if departure(&samples, start, len, tolerance).is_some() {
                let around =
                    &samples[start.saturating_sub(2 * LONGEST_RUN)..samples.len().min(start + len + 2 * LONGEST_RUN)];
                let mut levels: Vec<f64> = around.iter().map(|sample| sample.level).collect();
                // Where two levels take turns, this tips the balance, so that the darker is blamed all through the shot.
                levels.extend((levels.len() > 2 * LONGEST_RUN).then_some(f64::INFINITY));
                let usual = median(levels);
                let distances = samples[start..start + len].iter().map(|sample| (sample.level / usual).ln().abs());
                suspects.push((distances.fold(f64::INFINITY, f64::min), samples[start].place, len));
            }
        }
        if suspects.is_empty() {
            return found;
        }
        suspects.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, place, len) in suspects {
            let Ok(start) = samples.binary_search_by_key(&place, |sample| sample.place) else { continue };
            if let Some(expected) = departure(&samples, start, len, tolerance) {
                found.extend(samples.drain(start..start + len).map(|sample| (sample.place, sample.level / expected)));
            }
        }
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// The level that was expected of `len` samples from `start` on, if they flicker.
fn departure(samples: &[Sample], start: usize, len: usize, tolerance: f64) -> Option<f64> {
    let (before, run, after) = (&samples[..start], samples.get(start..start + len)?, &samples[start + len..]);
    let sides = [
        (before.iter().rev().take(2).copied().collect(), run[0]),
        (after.iter().take(2).copied().collect(), run[len - 1]),
    ];
    let sides: Vec<(Vec<Sample>, Sample)> =
        sides.into_iter().filter(|(side, _): &(Vec<_>, _)| !side.is_empty()).collect();
    let nearest: Vec<f64> = sides.iter().map(|(side, _)| side[0].level).collect();
    let is_plausible = match nearest[..] {
        // Several frames are two cuts, unless the shot goes on after them as it did before.
        [first, last] => len == 1 || (first / last).ln().abs() < len as f64 * tolerance,
        // At an end, only the one side can tell, and no shot is cut after one frame.
        [_] => len == 1 && samples.len() > LONGEST_RUN,
        _ => false,
    };
    let ranges = || sides.iter().map(|(side, own)| leads_to(side, own.place));
    let [least, most] = ranges().fold([f64::INFINITY, 0.0], |all, own| [all[0].min(own[0]), f64::max(all[1], own[1])]);
    let tolerance = if sides.len() == 1 { MOST } else { tolerance };
    let departs = run.iter().all(|own| own.level > most * (1.0 + tolerance))
        || run.iter().all(|own| own.level < least / (1.0 + tolerance));
    (is_plausible && departs).then(|| nearest.iter().sum::<f64>() / nearest.len() as f64)
}

/// The least and the most that up to two samples, the nearest first, lead to at a place. The level may hold, or go on
/// changing by equal steps or by equal shares.
fn leads_to(side: &[Sample], place: usize) -> [f64; 2] {
    let &[near, far] = side else { return [side[0].level; 2] };
    let steps = near.place.abs_diff(place) as f64 / near.place.abs_diff(far.place) as f64;
    let levels = [near.level + steps * (near.level - far.level), near.level * (near.level / far.level).powf(steps)];
    [levels.into_iter().fold(near.level, f64::min), levels.into_iter().fold(near.level, f64::max)]
}
