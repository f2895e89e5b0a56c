use std::path::PathBuf;

use clap::Args;
use postfx::diff::{Comparison, Limits, Request};

use super::arguments::{Reading, Running};
use super::counter::Counter;
use super::{failure, signals};

const EXAMPLES: &str = "Examples:
  postfx diff golden.png render.png
  postfx diff golden/ renders/ --max-flip 0.02 -o 'heat/{stem}.png'
  postfx diff 'v1.####.exr' 'v2.####.exr' --layer Depth --max-error 0.001 --json

With no limit, any difference fails. Exit status 1 means over a limit, unequal sizes or a missing partner.";

/// Compare two images, shots or folders, by FLIP and by their plain differences
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("layer", |layer| layer.help("The one EXR layer to compare [default: all]")))]
pub struct Diff {
    /// A file, a glob, a frame pattern or a folder
    reference: PathBuf,
    /// The same, of what is to be tested
    test: PathBuf,
    /// Fail if the mean FLIP, from 0 to 1, is over this
    #[arg(long, value_name = "X", value_parser = limit)]
    max_flip: Option<f64>,
    /// Fail if any channel of any pixel differs by more than this, where white is 1
    #[arg(long, value_name = "X", value_parser = limit)]
    max_error: Option<f64>,
    /// Fail if the PSNR is under this
    #[arg(long, value_name = "DB", value_parser = limit)]
    min_psnr: Option<f64>,
    /// Write each pair's FLIP as a heat map, or to an EXR as numbers; it may hold #### or {stem}
    #[arg(long, short, value_name = "HEATMAP")]
    output: Option<PathBuf>,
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

fn limit(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|limit| (0.0..f64::INFINITY).contains(limit)).ok_or("give a number of 0 or more")
}

impl Diff {
    pub fn run(self) -> anyhow::Result<()> {
        let device = self.running.start()?;
        signals::listen()?;
        let Self { reference, test, max_flip, max_error, min_psnr, output: heat_map, .. } = self;
        let limits = Limits { max_flip, max_error, min_psnr };
        let comparison = Comparison::new(Request { reference, test, limits, heat_map, read: self.reading.options() })?;
        let counter = Counter::new(comparison.pair_count(), self.quiet);
        let report = comparison.run(&device, |pair| counter.count(&format!("compared {}", pair.name()), false));
        counter.clear();
        let report = report?;
        failure::verdict(&report, self.json, report.passed)
    }
}
