use std::path::PathBuf;

use clap::Args;
use postfx::{Diagnostic, printable};
use serde::Serialize;

use super::arguments::Overrides;
use super::failure::Reported;
use super::terminal;

const EXAMPLES: &str = "Examples:
  postfx check look.toml
  postfx check chains/*.toml --strict --json";

/// Report everything that is wrong with chains, without a GPU or an image
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Chain files, or built-in chains
    #[arg(required = true, value_name = "CHAIN")]
    chains: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the findings as JSON, for editors and CI
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Findings {
    ok: bool,
    errors: usize,
    warnings: usize,
    diagnostics: Vec<Diagnostic>,
}

impl Check {
    pub fn run(self) -> anyhow::Result<()> {
        let passes =
            |diagnostics: &[Diagnostic]| !diagnostics.iter().any(|diagnostic| self.strict || diagnostic.is_error());
        let mut diagnostics = Vec::new();
        for path in &self.chains {
            let (found, origin) = match self.overrides.load(Some(path), &[]) {
                Ok(chain) => (
                    chain.warnings().iter().chain(chain.cpu_refusals()).cloned().collect(),
                    if chain.is_built_in() { " (built-in)" } else { "" },
                ),
                Err(invalid) => (invalid.diagnostics, ""),
            };
            if !self.json {
                terminal::diagnostics(&found);
                terminal::out(format!(
                    "{}{origin}: {}\n",
                    printable(&path.to_string_lossy()),
                    if passes(&found) { "ok" } else { "failed" }
                ))?;
            }
            diagnostics.extend(found);
        }
        let (ok, errors) =
            (passes(&diagnostics), diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count());
        if self.json {
            terminal::out(terminal::json(&Findings { ok, errors, warnings: diagnostics.len() - errors, diagnostics }))?;
        }
        if ok { Ok(()) } else { Err(Reported.into()) }
    }
}
