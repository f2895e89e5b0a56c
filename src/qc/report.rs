//! What an inspection found, frame by frame.

use std::fmt;

use serde::Serialize;

use crate::batch::FrameSet;
use crate::report::{columns, three_digits};
use crate::text::count;

/// The most characters in the line that shows brightness.
const SPARKLINE_WIDTH: usize = 100;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// The bars span at least this share of the greatest brightness, so that noise looks flat.
const LEAST_SPAN: f64 = 0.25;

/// What can be wrong with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// There is no file.
    Missing,
    /// Its file cannot be decoded.
    Damaged,
    /// A layer holds NaN or infinity.
    BadPixels,
    /// It is black and no fade leads there, or a layer is black in this frame alone.
    Black,
    /// Its picture is that of an earlier frame, bit for bit.
    Duplicate,
    /// It is brighter or darker than the frames on both sides lead up to.
    Flicker,
    /// Its size, layers or tags are not those of most frames.
    Mismatch,
}

/// One thing that is wrong with a frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    /// Its kind.
    pub kind: ProblemKind,
    /// What was found.
    pub message: String,
}

/// One frame.
#[derive(Clone, Debug, Serialize)]
pub struct FrameReport {
    /// Its number, if it has one.
    pub frame: Option<i64>,
    /// Its path.
    pub input: String,
    /// The typical linear light of its beauty, if it could be read.
    pub brightness: Option<f64>,
    /// None if it is sound.
    pub problems: Vec<Problem>,
}

/// Every frame, in order.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The frames.
    pub frames: Vec<FrameReport>,
    /// The numbers of those with problems, as `--frames` takes them.
    pub render_again: Option<String>,
    /// Whether none has a problem.
    pub passed: bool,
}

impl Report {
    pub(super) fn new(frames: Vec<FrameReport>) -> Self {
        let faulty = || frames.iter().filter(|frame| !frame.problems.is_empty());
        let render_again = FrameSet::of(faulty().filter_map(|frame| frame.frame)).map(|set| set.to_string());
        Self { passed: faulty().next().is_none(), render_again, frames }
    }

    /// A bar for each frame, or for a long shot each few. A gap is a frame that could not be read.
    fn sparkline(&self) -> String {
        let stretches = self.frames.chunks(self.frames.len().div_ceil(SPARKLINE_WIDTH));
        let telling = |stretch: &[FrameReport]| stretch.iter().max_by_key(|frame| frame.problems.len())?.brightness;
        let levels: Vec<Option<f64>> = stretches.map(telling).collect();
        let greatest = levels.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
        let least = levels.iter().flatten().copied().fold((1.0 - LEAST_SPAN) * greatest, f64::min);
        let bar = |level: f64| BARS[(7.0 * (level - least) / (greatest - least)).round() as usize];
        levels.into_iter().map(|level| level.map_or(' ', bar)).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = |FrameReport { frame, input, brightness, problems }: &FrameReport| {
            let messages: Vec<&str> = problems.iter().map(|problem| &*problem.message).collect();
            vec![
                frame.map_or(String::new(), |frame| frame.to_string()),
                input.clone(),
                brightness.map_or("-".into(), |level| if level < 1e-6 { "0".into() } else { three_digits(level) }),
                if problems.is_empty() { "ok".into() } else { messages.join("; ") },
            ]
        };
        let heading = ["frame", "file", "brightness", ""].map(String::from).to_vec();
        let rows: Vec<_> = [heading].into_iter().chain(self.frames.iter().map(row)).collect();
        f.write_str(&columns(&rows, &["frame", "brightness"]))?;
        if self.frames.len() > 1 {
            writeln!(f, "brightness: {}", self.sparkline())?;
        }
        let faulty = self.frames.iter().filter(|frame| !frame.problems.is_empty()).count();
        writeln!(f, "{} checked, {faulty} with problems", count(self.frames.len(), "frame"))?;
        self.render_again.iter().try_for_each(|frames| writeln!(f, "render again: --frames {frames}"))
    }
}
