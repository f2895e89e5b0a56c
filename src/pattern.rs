//! File names with a place for a frame number: `shot.####.exr`, `shot.%04d.exr`, `shot.$F4.exr` or `shot.@@@@.exr`.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};

/// The widest padding that is taken for one.
const MAX_DIGITS: usize = 18;

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    folder: PathBuf,
    before: Vec<u8>,
    /// The least number of characters that a number takes.
    digits: usize,
    after: Vec<u8>,
}

impl Pattern {
    /// Finds the last `%d` or `%0Nd` in the file's own name, else the last `$F` or `$FN`, else the last run of `#` or `@`.
    pub fn parse(path: &Path) -> Option<Self> {
        let bytes = Vec::from_os_str_lossy(path.file_name()?);
        // Each byte that is not UTF-8 is shown as one character, so that places in the text are places in the name.
        let shown = bytes.utf8_chunks().map(|chunk| chunk.valid().to_string() + &"?".repeat(chunk.invalid().len()));
        let name = &*shown.collect::<String>();
        let run_of = |mark: char, is_number: fn(&str, usize, &str) -> bool| {
            let ends =
                name.rmatch_indices(mark).map(|(last, _)| last + 1).filter(|&end| !name[end..].starts_with(mark));
            let mut runs = ends.map(|end| (name[..end].trim_end_matches(mark), end));
            runs.find_map(|(before, end)| {
                Some((before, end - before.len(), &name[end..])).filter(|it| is_number(it.0, it.1, it.2))
            })
        };
        // Names such as `take #2.png`, `C# logo.png` and `icon@2x.png` mean their marks.
        let hashes =
            || run_of('#', |_, len, after| len > 1 || !after.starts_with(|c: char| c.is_ascii_digit() || c == ' '));
        let ats =
            || run_of('@', |before, len, after| len > 1 || before.ends_with(['.', '_']) && after.starts_with('.'));
        let houdini = || {
            let (before, rest) = name.rsplit_once("$F")?;
            let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = if after == rest { 1 } else { rest[..rest.len() - after.len()].parse().ok()? };
            (!after.starts_with(char::is_alphabetic)).then_some((before, digits, after))
        };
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
        let (before, digits, after) =
            printf().or_else(houdini).or_else(hashes).or_else(ats).filter(|(_, digits, _)| *digits <= MAX_DIGITS)?;
        let [before, after] = [&bytes[..before.len()], &bytes[bytes.len() - after.len()..]].map(Vec::from);
        Some(Self { folder: path.parent()?.into(), before, digits, after })
    }

    /// The pattern that gives each of these frames its path, if there is one.
    pub fn shared_by(frames: &[(i64, PathBuf)]) -> Option<Self> {
        let (frame, path) = frames.first()?;
        let (name, folder) = (Vec::from_os_str_lossy(path.file_name()?), path.parent()?);
        let candidates = (1..=MAX_DIGITS).rev().flat_map(|digits| {
            let starts: Vec<_> = name.rfind_iter(&format!("{frame:0digits$}")).collect();
            starts.into_iter().map(move |start| (start, digits))
        });
        let mut patterns = candidates.map(|(start, digits)| Self {
            folder: folder.into(),
            before: name[..start].into(),
            digits,
            after: name[start + format!("{frame:0digits$}").len()..].into(),
        });
        patterns.find(|pattern| frames.iter().all(|(frame, path)| pattern.path(*frame) == *path))
    }

    /// As `printf` pads, with a minus sign taking the place of a digit.
    pub fn path(&self, frame: i64) -> PathBuf {
        let number = format!("{frame:0digits$}", digits = self.digits);
        self.folder.join([&self.before, number.as_bytes(), &self.after].concat().into_path_buf_lossy())
    }

    /// The frame that a name stands for. A negative one may also have all its digits after the sign.
    fn frame_of(&self, name: &OsStr) -> Option<i64> {
        let name = Vec::from_os_str_lossy(name);
        let number = name.strip_prefix(&*self.before)?.strip_suffix(&*self.after)?.to_str().ok()?;
        let frame: i64 = number.parse().ok()?;
        (self.digits..=self.digits + usize::from(frame < 0))
            .any(|digits| format!("{frame:0digits$}") == number)
            .then_some(frame)
    }

    /// The frames that exist, in numeric order.
    pub fn find(&self) -> crate::Result<Vec<(i64, PathBuf)>> {
        let mut frames = Vec::new();
        for entry in std::fs::read_dir(Path::new(".").join(&self.folder))? {
            let name = entry?.file_name();
            frames.extend(self.frame_of(&name).map(|frame| (frame, self.folder.join(name))));
        }
        frames.sort();
        Ok(frames)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number in a file's name.
#[derive(PartialEq)]
struct Number {
    value: Option<i64>,
    /// Whether it follows a `v`, as in `shot_8_v2`.
    is_version: bool,
    /// Whether it stands as frame numbers do by convention, as in `shot.1001.exr`.
    is_conventional: bool,
}

/// The numbers in a file's stem, and its path with a mark in the place of each. A hyphen is a number's sign only after
/// a dot or an underscore: `shot-12` is frame 12.
fn numbers_in(path: &Path) -> (Vec<Number>, PathBuf) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let (mut numbers, mut shape, mut rest) = (Vec::new(), String::new(), &*stem);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let end = rest[start..].find(|c: char| !c.is_ascii_digit()).map_or(rest.len(), |len| start + len);
        let before = &rest[..start];
        let is_negative = before.ends_with(".-") || before.ends_with("_-") || before == "-" && shape.is_empty();
        let is_version = before.strip_suffix(['v', 'V']).is_some_and(|before| !before.ends_with(char::is_alphabetic));
        let is_conventional = before.ends_with('.') && end == rest.len() && end - start >= 3;
        let start = start - usize::from(is_negative);
        numbers.push(Number { value: rest[start..end].parse().ok(), is_version, is_conventional });
        shape = shape + &rest[..start] + "#";
        rest = &rest[end..];
    }
    (numbers, path.with_file_name(shape + rest + "." + &path.extension().unwrap_or_default().to_string_lossy()))
}

/// The frame of each file, and what its name shares with the rest of its sequence. Unless a number stands where
/// frames do by convention, it is the last that varies among names that differ only in their numbers. A version is the
/// frame only if nothing else can be.
pub fn frames_in_names(paths: &[PathBuf]) -> Vec<(PathBuf, Option<i64>)> {
    let parsed: Vec<_> = paths.iter().map(|path| numbers_in(path)).collect();
    let mut sequences: HashMap<&Path, (&[Number], Vec<bool>)> = HashMap::new();
    for (numbers, shape) in &parsed {
        let (first, varies) = sequences.entry(shape).or_insert_with(|| (numbers, vec![false; numbers.len()]));
        varies.iter_mut().zip(first.iter().zip(numbers)).for_each(|(varies, (first, own))| *varies |= first != own);
    }
    let frame = |(numbers, shape): &(Vec<Number>, PathBuf)| {
        let varies = &sequences[shape.as_path()].1;
        let chosen = numbers
            .iter()
            .zip(varies)
            .max_by_key(|(number, varies)| (number.is_conventional, **varies, !number.is_version));
        (shape.clone(), chosen.and_then(|(number, _)| number.value))
    };
    parsed.iter().map(frame).collect()
}

/// The frame of a file on its own.
pub fn frame_in_name(path: &Path) -> Option<i64> {
    frames_in_names(&[path.into()])[0].1
}

/// The name of an input without its folder and its extension.
pub fn stem(input: &Path) -> &std::ffi::OsStr {
    if input == Path::new("-") { "stdin".as_ref() } else { input.file_stem().unwrap_or_default() }
}

pub fn with_stem(template: &Path, input: &Path) -> PathBuf {
    filled(template, "{stem}", stem(input))
}

pub fn filled(template: &Path, mark: &str, with: &std::ffi::OsStr) -> PathBuf {
    Vec::from_path_lossy(template).replace(mark, Vec::from_os_str_lossy(with)).into_path_buf_lossy()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_only_with_the_right_padding() {
        let pattern = Pattern::parse(Path::new("a #1/s#.####.exr")).unwrap();
        let frames = ["0012", "12345", "-002", "-0002", "012", "00012", "+012", "12a4", ""]
            .map(|number| pattern.frame_of(format!("s#.{number}.exr").as_ref()));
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
    fn houdinis_and_katanas_patterns_are_read_and_marks_in_plain_names_are_not() {
        let path = |name: &str| Pattern::parse(Path::new(name)).map(|pattern| pattern.path(7).display().to_string());
        for (name, seventh) in [("s.$F4.exr", "s.0007.exr"), ("s$F.exr", "s7.exr"), ("s.@@@@.exr", "s.0007.exr")] {
            assert_eq!(path(name).as_deref(), Some(seventh));
        }
        assert_eq!(path("take #2.%04d.exr").as_deref(), Some("take #2.0007.exr"));
        assert_eq!(path("s.##_take #2.exr").as_deref(), Some("s.07_take #2.exr"));
        assert_eq!(
            ["take #2.png", "C# logo.png", "icon@2x.png", "me@home.png", "$FOO.png"].map(path),
            [const { None }; 5]
        );
    }

    #[test]
    fn the_number_that_varies_is_the_frame() {
        let frames =
            |names: [&str; 2]| frames_in_names(&names.map(PathBuf::from)).into_iter().map(|found| found.1.unwrap());
        assert!(frames(["s_8_cam2.exr", "s_10_cam2.exr"]).eq([8, 10]));
        assert!(frames(["s_8_v1.exr", "s_9_v2.exr"]).eq([8, 9]));
        assert!(frames(["look_v1.exr", "look_v2.exr"]).eq([1, 2]));
        assert!(frames(["sh010.1001.exr", "sh020.1001.exr"]).eq([1001, 1001]));
    }

    #[test]
    fn the_last_number_of_a_name_is_its_frame() {
        let frames = ["v2/s_010.1001.exr", "s-12.exr", "s.-003.exr", "s0004_left.exr", "v2/still.mp4"]
            .map(|name| frame_in_name(Path::new(name)));
        assert_eq!(frames, [Some(1001), Some(12), Some(-3), Some(4), None]);
    }
}
