use std::path::PathBuf;

use clap::Args;
use postfx::{ImageFile, ImageInfo};

use super::arguments::Reading;
use super::failure::Reported;
use super::terminal;

const EXAMPLES: &str = "Examples:
  postfx info scene.exr
  postfx info scene.exr --layer Depth --json";

/// Describe images: windows, layers, colour space, range and bad pixels
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    /// Files, globs, frame patterns, or - for standard input
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Print a JSON array, with an object for each image
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Info {
    pub fn run(self) -> anyhow::Result<()> {
        let (mut described, mut outcome) = (Vec::new(), Ok(()));
        for path in self.images.iter().flat_map(|argument| postfx::batch::files_of(argument)) {
            match ImageFile::open(path).and_then(|file| ImageInfo::new(&file, &self.reading.options())) {
                Ok(info) if self.json => described.push(info),
                Ok(info) => terminal::out(info.to_string())?,
                Err(error) => {
                    terminal::error(&error);
                    outcome = Err(Reported.into());
                }
            }
        }
        if self.json {
            terminal::out(terminal::json(&described))?;
        }
        outcome
    }
}
