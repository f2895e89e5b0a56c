//! File names with a place for a frame number: `shot.####.exr` or `shot.%04d.exr`.

use std::path::{Path, PathBuf};

/// The widest padding that is taken for one.
const MAX_DIGITS: usize = 18;

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    folder: PathBuf,
    before: String,
    /// The least number of characters that a number takes.
    digits: usize,
    after: String,
}

impl Pattern {
    /// Finds the last run of `#`, else the last `%d` or `%0Nd`, in the file's own name.
    pub fn parse(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let hashes = name.rfind('#').map(|last| {
            let before = name[..last].trim_end_matches('#');
            (before, last + 1 - before.len(), &name[last + 1..])
        });
        let printf = || {
            name.rmatch_indices('%').find_map(|(percent, _)| {
                let (width, after) = name[percent + 1..].split_once('d')?;
                let digits = if width.is_empty() {
                    1
                } else {
                    width.strip_prefix('0').filter(|width| is_digits(width))?.parse().ok()?
                };
                Some((&name[..percent], digits, after))
            })
        };
        let (before, digits, after) = hashes.or_else(printf).filter(|(_, digits, _)| *digits <= MAX_DIGITS)?;
        Some(Self { folder: path.parent()?.into(), before: before.into(), digits, after: after.into() })
    }

    /// As `printf` pads, with a minus sign taking the place of a digit.
    pub fn path(&self, frame: i64) -> PathBuf {
        self.folder.join(format!("{}{frame:0digits$}{}", self.before, self.after, digits = self.digits))
    }

    /// The frame that a name stands for. A negative one may also have all its digits after the sign.
    fn frame_of(&self, name: &str) -> Option<i64> {
        let number = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        let frame: i64 = number.parse().ok()?;
        (self.digits..=self.digits + usize::from(frame < 0))
            .any(|digits| format!("{frame:0digits$}") == number)
            .then_some(frame)
    }

    /// The frames that exist, in numeric order.
    pub fn find(&self) -> std::io::Result<Vec<(i64, PathBuf)>> {
        let mut frames = Vec::new();
        for entry in std::fs::read_dir(Path::new(".").join(&self.folder))? {
            let name = entry?.file_name();
            frames.extend(
                name.to_str().and_then(|name| self.frame_of(name)).map(|frame| (frame, self.folder.join(name))),
            );
        }
        frames.sort();
        Ok(frames)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The last number in a file's name. A hyphen is its sign only after a dot or an underscore: `shot-12` is frame 12.
pub fn frame_in_name(path: &Path) -> Option<i64> {
    let stem = path.file_stem()?.to_string_lossy();
    let through_number = stem.trim_end_matches(|c: char| !c.is_ascii_digit());
    let before = through_number.trim_end_matches(|c: char| c.is_ascii_digit());
    let number: i64 = through_number[before.len()..].parse().ok()?;
    Some(if before.ends_with(".-") || before.ends_with("_-") || before == "-" { -number } else { number })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_only_with_the_right_padding() {
        let pattern = Pattern::parse(Path::new("a #1/s#.####.exr")).unwrap();
        let frames = ["0012", "12345", "-002", "-0002", "012", "00012", "+012", "12a4", ""]
            .map(|number| pattern.frame_of(&format!("s#.{number}.exr")));
        assert_eq!(frames, [Some(12), Some(12345), Some(-2), Some(-2), None, None, None, None, None]);
        assert_eq!(pattern.path(-2), Path::new("a #1/s#.-002.exr"));
    }

    #[test]
    fn a_percent_sign_is_a_pattern_only_before_d_or_0nd() {
        let path = |name: &str| Pattern::parse(Path::new(name)).map(|pattern| pattern.path(7).display().to_string());
        assert_eq!(
            ["a%03d.png", "a%d_50%.png", "50% done.png", "a%20dog.png"].map(path),
            [Some("a007.png".into()), Some("a7_50%.png".into()), None, None]
        );
    }

    #[test]
    fn the_last_number_of_a_name_is_its_frame() {
        let frames = ["v2/s_010.1001.exr", "s-12.exr", "s.-003.exr", "s0004_left.exr", "v2/still.mp4"]
            .map(|name| frame_in_name(Path::new(name)));
        assert_eq!(frames, [Some(1001), Some(12), Some(-3), Some(4), None]);
    }
}
