//! Text with fields in braces, which each frame fills in.

use crate::formats::ImageFile;
use crate::pattern::stem;
use crate::{Error, Result, text};

/// A value from a file is cut to so many characters, which is more than a line can show.
const LONGEST_VALUE: usize = 1000;

/// What is known of a frame.
pub struct Facts<'a> {
    /// `None` for an image in memory.
    pub file: Option<&'a ImageFile>,
    pub number: i64,
    pub fps: f64,
}

#[derive(Debug)]
enum Piece {
    Plain(String),
    Frame,
    Stem,
    Name,
    Timecode,
    Meta(String),
}

#[derive(Debug)]
pub struct Template(Vec<Piece>);

impl Template {
    pub fn parse(mut rest: &str) -> Result<Self> {
        let mut pieces = Vec::new();
        while let Some((plain, after)) = rest.split_once('{') {
            pieces.push(Piece::Plain(plain.replace("}}", "}")));
            let unclosed =
                || Error::new("the text has a `{` that is never closed").hint("write `{{` for a brace itself");
            let (field, after) =
                after.strip_prefix('{').map(|after| ("{", after)).or(after.split_once('}')).ok_or_else(unclosed)?;
            pieces.push(match (field, field.strip_prefix("meta:")) {
                ("{", _) => Piece::Plain("{".into()),
                ("frame", _) => Piece::Frame,
                ("stem", _) => Piece::Stem,
                ("name", _) => Piece::Name,
                ("timecode", _) => Piece::Timecode,
                (_, Some(name)) => Piece::Meta(name.into()),
                _ => {
                    let hint = text::suggest(field, ["frame", "stem", "name", "timecode", "meta:NAME"]);
                    return Err(Error::new(format!("unknown field `{{{field}}}` in the text")).hint(hint));
                }
            });
            rest = after;
        }
        pieces.push(Piece::Plain(rest.replace("}}", "}")));
        Ok(Self(pieces))
    }

    /// It is the same for every frame, since no field can start a line.
    pub fn lines(&self) -> usize {
        1 + self
            .0
            .iter()
            .map(|piece| if let Piece::Plain(text) = piece { text.matches('\n').count() } else { 0 })
            .sum::<usize>()
    }

    /// What a field holds is only text, whatever braces or control characters it has.
    pub fn filled(&self, facts: &Facts) -> Result<String> {
        let own_stem = facts.file.map(|file| stem(file.path()).to_string_lossy()).unwrap_or_default();
        let attributes = || facts.file.map_or(Ok(Vec::new()), ImageFile::attributes);
        let attribute =
            |name: &str| Ok::<_, Error>(attributes()?.into_iter().find(|(own, _)| own == name).map(|(_, value)| value));
        let text_of = |piece: &Piece| {
            let value = match piece {
                Piece::Plain(text) => return Ok(text.clone()),
                Piece::Frame => facts.number.to_string(),
                Piece::Stem => own_stem.to_string(),
                Piece::Name => without_frame(&own_stem).into(),
                Piece::Timecode => attribute("timeCode")?.unwrap_or_else(|| timecode(facts.number, facts.fps)),
                Piece::Meta(name) => match attribute(name)? {
                    Some(value) => value,
                    None => {
                        let hint = text::suggest(name, attributes()?.into_iter().map(|(own, _)| own));
                        return Err(Error::new(format!("the file has no attribute `{name}`")).hint(hint));
                    }
                },
            };
            Ok(value.chars().take(LONGEST_VALUE).map(|own| if own.is_control() { ' ' } else { own }).collect())
        };
        self.0.iter().map(text_of).collect()
    }
}

/// A stem without a last number that a dot or an underscore sets off.
fn without_frame(stem: &str) -> &str {
    let unnumbered = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    unnumbered.strip_suffix(['.', '_']).filter(|name| !name.is_empty() && unnumbered != stem).unwrap_or(stem)
}

/// Without dropped frames, from 00:00:00:00 at frame 0.
fn timecode(frame: i64, fps: f64) -> String {
    let rate = fps.round().max(1.0) as i64;
    let seconds = frame.div_euclid(rate).rem_euclid(24 * 3600);
    format!("{:02}:{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60, frame.rem_euclid(rate))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_filled_and_doubled_braces_are_braces() {
        let facts = Facts { file: None, number: 86_400 + 1_001, fps: 23.976 };
        let filled = Template::parse("{{{frame}}} {timecode}").unwrap().filled(&facts);
        assert_eq!(filled.unwrap(), "{87401} 01:00:41:17");
        assert_eq!(
            ["sh010.1001", "sh010_0007", "sh010", "1001"].map(without_frame),
            ["sh010", "sh010", "sh010", "1001"]
        );
    }
}
