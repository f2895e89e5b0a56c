//! Finds the frames of a shot that must be rendered again.

mod facts;
mod flicker;
mod report;
mod run;
mod verdicts;

pub use report::{FrameReport, Problem, ProblemKind, Report};
pub use run::Inspection;
