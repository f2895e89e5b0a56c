use std::path::PathBuf;

use clap::Args;
use postfx::batch::FrameSet;
use postfx::sheet::{Subjects, Tile, Variation};
use postfx::{Options, is_stdout, printable};

use super::arguments::{Overrides, Reading, Running, check_image_stream};
use super::{signals, terminal};

const EXAMPLES: &str = "Examples:
  postfx sheet 'shot.####.exr' --chain review -o shot.jpg
  postfx sheet scene.exr --layers -o layers.jpg
  postfx sheet scene.exr --vary tonemap.ev=-2,-1,0,1,2 -o bracket.png
  postfx sheet scene.exr --vary tonemap.operator=aces,agx --vary tonemap.ev=0,2 -o curves.jpg
  postfx sheet scene.exr --chain bloom_aces_fxaa --vary bloom.radius=0.1,0.3,1 -o radius.png
  postfx sheet scene.exr --vary fxaa.subpixel=0,0.5,1 --crop 400,220,64,48 --zoom 6 -o edges.png";

/// Make a labelled contact sheet of a shot's frames, a file's layers, or the values of one or two parameters
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sheet {
    /// Files, globs or frame patterns
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Only these frames, as in 1001-1100x10 [default: up to 36, spread over the shot]
    #[arg(long, allow_hyphen_values = true)]
    frames: Option<FrameSet>,
    /// Show every layer, with data made viewable
    #[arg(long, conflicts_with = "layer")]
    layers: bool,
    /// A chain file, or a built-in chain [default: aces_fxaa, unless there is a --pass]
    #[arg(long, short)]
    chain: Option<PathBuf>,
    /// A parameter and its values. Given twice, the first runs across and the second down
    #[arg(long, value_name = "PASS.KEY=A,B,C")]
    vary: Vec<Variation>,
    /// The sheet's file
    #[arg(long, short)]
    output: PathBuf,
    /// The longest side of a tile, in pixels
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u16).range(1..))]
    tile: u16,
    /// Show only this part of each picture, pixel for pixel
    #[arg(long, value_name = "X,Y,W,H", value_parser = crop)]
    crop: Option<[u32; 4]>,
    /// Show each pixel this many times as large [default: with --crop, as many as fit --tile]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    zoom: Option<u16>,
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

fn crop(text: &str) -> Result<[u32; 4], &'static str> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let rect = numbers
        .and_then(|numbers| numbers.try_into().ok())
        .filter(|&[_, _, width, height]: &[u32; 4]| width.min(height) > 0);
    rect.ok_or("give the left, the top, the width and the height in pixels, as in 400,220,64,48")
}

impl Sheet {
    fn tile(&self) -> Tile {
        let fitting = self.crop.map(|[_, _, width, height]| usize::from(self.tile) / width.max(height) as usize);
        let zoom = self.zoom.map(usize::from).or(fitting);
        zoom.map_or(Tile::Within(self.tile.into()), |zoom| Tile::Pixels { crop: self.crop, zoom })
    }

    pub fn run(self) -> anyhow::Result<()> {
        check_image_stream(&self.output);
        let device = self.running.start()?;
        signals::listen()?;
        let chain = self.chain.as_deref().or(self.overrides.pass.is_empty().then_some("aces_fxaa".as_ref()));
        // Unless something is asked of that default chain, a finished picture is shown as it is.
        let is_plain = self.chain.is_none()
            && self.vary.is_empty()
            && self.overrides.pass.is_empty()
            && self.overrides.set.is_empty();
        let only_scenes = ["tonemap.when=scene".parse()?, "fxaa.when=scene".parse()?];
        let load = |tile: &[_]| self.overrides.load(chain, if is_plain { &only_scenes } else { tile });
        let sheet = postfx::sheet::Sheet::new(&self.vary, load)??;
        let mut read = self.reading.options();
        read.layer = read.layer.or(self.layers.then(|| "*".into()));
        let subjects = Subjects { inputs: self.inputs.clone(), frames: self.frames.clone() };
        sheet.write(&subjects, &self.output, self.tile(), &device, &Options { read, ..Options::default() })?;
        if !self.quiet && !is_stdout(&self.output) {
            let more = if self.inputs.len() > 1 { ", ..." } else { "" };
            let line = format!("{}{more} -> {}", self.inputs[0].display(), self.output.display());
            terminal::out(printable(&line) + "\n")?;
        }
        Ok(())
    }
}
