use std::path::{Path, PathBuf};

use clap::Args;
use postfx::{Chain, Diagnostic, printable};
use serde::Serialize;

use super::arguments::{DeviceChoice, Overrides};
use super::failure::Reported;
use super::terminal;

const EXAMPLES: &str = "Examples:
  postfx check look.toml
  postfx check chains/*.toml --strict --json
  postfx check bloom.wesl --set shader.features.THRESHOLD=true";

/// Report everything that is wrong with chains or shaders, without a GPU or an image
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Chain files, built-in chains, or WGSL and WESL files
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
    #[command(flatten)]
    device: DeviceChoice,
}

#[derive(Serialize)]
struct Findings {
    ok: bool,
    errors: usize,
    warnings: usize,
    diagnostics: Vec<Diagnostic>,
}

impl Check {
    /// What is wrong with one file on the chosen device, and a note of where the chain came from.
    fn findings(&self, path: &Path) -> (Vec<Diagnostic>, &'static str) {
        let ((mut found, cpu_refusals), origin) = match Chain::is_shader(path) {
            true => (Chain::check_shader(path, &self.overrides.set), ""),
            false => match self.overrides.load(Some(path), &[]) {
                Ok(chain) => {
                    let origin = if chain.is_built_in() { " (built-in)" } else { "" };
                    ((chain.warnings().into(), chain.cpu_refusals().cloned().collect()), origin)
                }
                Err(invalid) => ((invalid.diagnostics, Vec::new()), ""),
            },
        };
        found.extend(cpu_refusals.into_iter().filter(|_| self.device.may_be_cpu()));
        (found, origin)
    }

    pub fn run(self) -> anyhow::Result<()> {
        let passes =
            |diagnostics: &[Diagnostic]| !diagnostics.iter().any(|diagnostic| self.strict || diagnostic.is_error());
        let mut diagnostics = Vec::new();
        for path in &self.chains {
            let (found, origin) = self.findings(path);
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
