use std::path::PathBuf;

use clap::Args;
use postfx::bake::Baked;
use postfx::{ColorSpace, Error, is_stdout};

use super::arguments::Overrides;
use super::{signals, terminal};

const EXAMPLES: &str = "Examples:
  postfx bake review -o aces2.cube
  postfx bake look.toml --input-space acescg -o look.cube
  postfx bake grade.toml --input-space srgb --size 33 -o grade.cube";

/// Turn the per-pixel passes of a chain into a .cube, for an engine or a viewer
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Bake {
    /// A chain file, or a built-in chain
    chain: PathBuf,
    /// The .cube to write
    #[arg(long, short)]
    output: PathBuf,
    /// The entries along each side of the table
    #[arg(long, value_name = "N", default_value_t = Baked::USUAL_SIDE as u8, value_parser = clap::value_parser!(u8).range(2..=129))]
    size: u8,
    /// The colour space that the table takes. Linear light gets a shaper
    #[arg(long, value_name = "NAME", default_value = "lin_rec709")]
    input_space: ColorSpace,
    #[command(flatten)]
    overrides: Overrides,
    /// Fail if a pass would be left out
    #[arg(long)]
    strict: bool,
}

impl Bake {
    pub fn run(self) -> anyhow::Result<()> {
        if self.output.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("cube")) {
            return Err(Error::new("only .cube is written").hint("name it so").in_file(&self.output).into());
        }
        signals::listen()?;
        let chain = self.overrides.load(Some(&self.chain), &[])?;
        terminal::diagnostics(chain.warnings());
        let baked = Baked::new(chain, self.size.into(), self.input_space)?;
        for (pass, reason) in &baked.left_out {
            terminal::warning(&format!("pass `{pass}` cannot be baked, and is left out: it {reason}"));
        }
        if self.strict && !baked.left_out.is_empty() {
            return Err(Error::new("the table would not hold the whole chain")
                .hint("nothing was written, because of --strict")
                .into());
        }
        baked.save(&self.output)?;
        if is_stdout(&self.output) {
            terminal::note(&baked.to_string());
            return Ok(());
        }
        Ok(terminal::out(baked.to_string())?)
    }
}
