use std::path::PathBuf;

use clap::Args;
use postfx::sheet::Variation;
use postfx::{Options, is_stdout, printable};

use super::arguments::{Overrides, Reading, Running, check_image_stream};
use super::{signals, terminal};

const EXAMPLES: &str = "Examples:
  postfx sheet scene.exr --vary tonemap.ev=-2,-1,0,1,2 -o bracket.png
  postfx sheet scene.exr --vary tonemap.operator=aces,agx --vary tonemap.ev=0,2 -o curves.jpg
  postfx sheet scene.exr --chain bloom_aces_fxaa --vary bloom.radius=0.1,0.3,1 -o radius.png";

/// Make a labelled contact sheet over the values of one or two parameters
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sheet {
    /// The image
    input: PathBuf,
    /// A chain file, or a built-in chain
    #[arg(long, short, default_value = "aces_fxaa")]
    chain: PathBuf,
    /// A parameter and its values. Given twice, the first runs across and the second down
    #[arg(long, required = true, value_name = "PASS.KEY=A,B,C")]
    vary: Vec<Variation>,
    /// The sheet's file
    #[arg(long, short)]
    output: PathBuf,
    /// The longest side of a tile, in pixels
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u16).range(1..))]
    tile: u16,
    #[command(flatten)]
    overrides: Overrides,
    /// Print only errors
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Sheet {
    pub fn run(self) -> anyhow::Result<()> {
        check_image_stream(&self.output);
        let device = self.running.start()?;
        signals::listen()?;
        let sheet = postfx::sheet::Sheet::new(&self.vary, |tile| self.overrides.load(Some(&self.chain), tile))??;
        sheet.write(
            &self.input,
            &self.output,
            self.tile.into(),
            &device,
            &Options { read: self.reading.options(), ..Options::default() },
        )?;
        if !self.quiet && !is_stdout(&self.output) {
            terminal::out(printable(&format!("{} -> {}", self.input.display(), self.output.display())) + "\n")?;
        }
        Ok(())
    }
}
