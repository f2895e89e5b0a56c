use std::path::PathBuf;

use clap::Args;
use postfx::batch::FrameSet;
use postfx::qc::Inspection;

use super::arguments::{Reading, Running};
use super::counter::Counter;
use super::failure;

const EXAMPLES: &str = "Examples:
  postfx qc 'shot.####.exr'
  postfx qc 'shot.####.exr' --frames 1001-1100 --json

Exit status 1 means that something was found.";

/// Check a shot for missing, damaged, black, repeated, flickering and odd frames, and for bad pixels
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("layer", |layer| layer.help("The one EXR layer to check [default: all]")))]
pub struct Qc {
    /// Files, globs or frame patterns
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The frames that there should be, as in 1001-1100 [default: from the first that exists to the last]
    #[arg(long, allow_hyphen_values = true)]
    frames: Option<FrameSet>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Qc {
    pub fn run(self) -> anyhow::Result<()> {
        let device = self.running.start()?;
        let inspection = Inspection::new(&self.inputs, self.frames.as_ref())?;
        let counter = Counter::new(inspection.frame_count(), self.quiet);
        let report =
            inspection.run(&device, &self.reading.options(), |path| counter.count(&format!("read {path}"), false));
        counter.clear();
        let report = report?;
        failure::verdict(&report, self.json, report.passed)
    }
}
