use std::path::PathBuf;

use clap::Args;
use postfx::report::{PlanFor, PlanReport, write_wgsl};
use postfx::{FileFormat, Format, Options, Size, printable};

use super::arguments::{DeviceChoice, Overrides, Reading, positive};
use super::failure::Reported;
use super::terminal;

const EXAMPLES: &str = "Examples:
  postfx plan bloom_aces_fxaa --size 3840x2160 --fps 60 --budget 25
  postfx plan mobile.toml --as-engine --source-format rg11b10ufloat --fps 60 --budget 3
  postfx plan aces_fxaa --wgsl steps
  postfx plan look.toml --input scene.exr --json
  postfx plan bloom_pyramid --dot | dot -Tsvg > plan.svg";

/// Show the steps, textures and bandwidth of a chain, without running it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Plan {
    /// A chain file, or a built-in chain
    chain: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    /// The source's size
    #[arg(long, value_name = "WxH", default_value = "1920x1080")]
    size: Size,
    /// The source's texture format
    #[arg(long, value_name = "FORMAT", default_value = "rgba16float")]
    source_format: Format,
    /// Plan for this image instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "source_format"])]
    input: Option<PathBuf>,
    /// Plan for an output of this format [default: the last pass's declared format, else png]
    #[arg(long, value_name = "EXT")]
    format: Option<FileFormat>,
    /// Give the bandwidth at this frame rate
    #[arg(long, value_name = "N", value_parser = positive)]
    fps: Option<f64>,
    /// Give the frame rate that this many GB/s allow; with --fps, fail if the chain needs more
    #[arg(long, value_name = "GBPS", value_parser = positive)]
    budget: Option<f64>,
    /// Plan one step for each pass, as written
    #[arg(long)]
    no_merge: bool,
    /// Bill a draw for each pass as written, in its declared size and format, with none of postfx's conversions
    #[arg(long, conflicts_with_all = ["no_merge", "format", "wgsl"])]
    as_engine: bool,
    /// Also write each step there, as WGSL that compiles alone
    #[arg(long, value_name = "FOLDER")]
    wgsl: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceChoice,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print a Graphviz graph
    #[arg(long, conflicts_with = "json")]
    dot: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Plan {
    pub fn run(self) -> anyhow::Result<()> {
        let chain = self.overrides.load(Some(&self.chain), &[])?;
        let refusals: Vec<_> = chain.cpu_refusals().filter(|_| self.device.may_be_cpu() && !self.as_engine).collect();
        terminal::diagnostics(chain.warnings().iter().chain(refusals.iter().copied()));
        if !refusals.is_empty() {
            return Err(Reported.into());
        }
        let input = self.input.map_or(PlanFor::Size(self.size, self.source_format), PlanFor::File);
        let options = Options { read: self.reading.options(), no_merge: self.no_merge, profile: false };
        let report = match self.as_engine {
            true => PlanReport::as_engine(&chain, &input, &options)?,
            false => PlanReport::new(&chain, &input, self.format, &options)?,
        };
        let report = report.with_rates(self.fps, self.budget);
        terminal::out(match (self.json, self.dot) {
            (true, _) => terminal::json(&report),
            (_, true) => report.to_dot(),
            _ => report.to_string(),
        })?;
        if let Some(folder) = &self.wgsl {
            for path in write_wgsl(&chain, &input, self.format, &options, folder)? {
                terminal::note(&format!("written {}\n", printable(&path.to_string_lossy())));
            }
        }
        Ok(report.check_budget()?)
    }
}
