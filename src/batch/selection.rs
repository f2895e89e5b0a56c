//! `--frames` and `--shard`.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// The most frames that a range may name.
pub const MAX_FRAMES: usize = 1_000_000;

/// Frame numbers, written as in `1001-1100x2,1200`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameSet(pub(super) Vec<i64>);

impl FromStr for FrameSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut frames = Vec::new();
        for piece in text.split(',').map(str::trim) {
            let (first, last, step) = range(piece).ok_or_else(|| {
                Error::new(format!("`{piece}` is not a frame or a rising range"))
                    .hint("write frames as in 1001-1100, 1001-1100x2 or 1,5,10-20")
            })?;
            if last.abs_diff(first) / step as u64 >= (MAX_FRAMES - frames.len()) as u64 {
                return Err(Error::new(format!("`{text}` is over the limit of {MAX_FRAMES} frames"))
                    .hint("split it into several runs"));
            }
            frames.extend((first..=last).step_by(step));
        }
        frames.sort_unstable();
        frames.dedup();
        Ok(Self(frames))
    }
}

impl FrameSet {
    /// `None` if there are no frames.
    pub(crate) fn of(frames: impl IntoIterator<Item = i64>) -> Option<Self> {
        let frames = Vec::from_iter(BTreeSet::from_iter(frames));
        (!frames.is_empty()).then_some(Self(frames))
    }
}

impl fmt::Display for FrameSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let runs = self.0.chunk_by(|frame, next| frame + 1 == *next).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        f.write_str(&runs.collect::<Vec<_>>().join(","))
    }
}

fn range(text: &str) -> Option<(i64, i64, usize)> {
    let (span, step) = text.split_once('x').unwrap_or((text, "1"));
    // A hyphen at the start is a sign.
    let (first, last) =
        span.match_indices('-').find(|(at, _)| *at > 0).map_or((text, text), |(at, _)| (&span[..at], &span[at + 1..]));
    Some((first.trim().parse().ok()?, last.trim().parse().ok()?, step.trim().parse().ok()?))
        .filter(|&(first, last, step)| first <= last && step > 0)
}

/// One of several equal shares of a batch, written `I/N` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        shard.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or_else(|| {
            Error::new(format!("`{text}` is not a shard")).hint("write I/N with I from 1 to N, as in 2/8")
        })
    }
}

impl Shard {
    /// Every Nth item, so that the dear stretches of a shot are spread over all shards.
    pub(super) fn share<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.index - 1).step_by(self.count).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_may_be_negative_stepped_and_listed() {
        assert_eq!("-2-1, 7-12x2,-5--4,9".parse(), Ok(FrameSet(vec![-5, -4, -2, -1, 0, 1, 7, 9, 11])));
    }

    #[test]
    fn bad_and_huge_ranges_are_refused() {
        for text in [
            "",
            "5-1",
            "1-5x0",
            "a",
            "1-",
            "1001:1003",
            "5x2",
            "1-1000001",
            "-9223372036854775808-9223372036854775807",
            "1-600000,700000-1300000",
        ] {
            assert!(text.parse::<FrameSet>().is_err(), "{text}");
        }
    }
}
