//! The subcommands that only describe postfx or the machine.

use clap::Subcommand;
use postfx::{Error, manual, presets, printable};

use super::terminal;

#[derive(Subcommand)]
pub enum Reference {
    /// List the effects, or describe one
    #[command(after_help = "Examples:\n  postfx effects\n  postfx effects bloom")]
    Effects {
        /// The effect to describe
        name: Option<String>,
        /// Print the whole reference page
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
    /// List the built-in chains, or print one to start from
    #[command(after_help = "Examples:\n  postfx presets\n  postfx presets cinematic > look.toml\n  postfx presets \
         depth_fog.wgsl > depth_fog.wgsl")]
    Presets {
        /// The chain, or a shader that one names
        name: Option<String>,
    },
    /// List the GPU adapters
    #[command(after_help = "Examples:\n  postfx devices\n  postfx apply scene.exr --adapter NVIDIA -o out.png")]
    Devices {
        /// Print the adapters as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of chain files, for editors
    #[command(after_help = "Examples:\n  postfx schema > chain.schema.json    # then start a chain with  #:schema \
         ./chain.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Examples:\n  source <(postfx completions bash)\n  postfx completions fish > \
         ~/.config/fish/completions/postfx.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page of postfx, or of a subcommand
    #[command(after_help = "Examples:\n  postfx man | man -l -\n  postfx man apply > postfx-apply.1")]
    Man {
        /// The subcommand
        subcommand: Option<String>,
    },
}

impl Reference {
    /// `command` is the whole command line, which completions and manual pages describe.
    pub fn run(self, mut command: clap::Command) -> anyhow::Result<()> {
        let mut generated = Vec::new();
        let text = match self {
            Self::Effects { markdown: true, .. } => manual::reference(),
            Self::Effects { name: Some(name), .. } => manual::effect_help(&name)?,
            Self::Effects { name: None, .. } => manual::effect_list(),
            Self::Presets { name: None } => {
                presets::chains().map(|(name, summary)| format!("{name:16} {summary}\n")).collect()
            }
            Self::Presets { name: Some(name) } => presets::text(&name)?.into(),
            Self::Devices { json: true } => terminal::json(&postfx::adapters()),
            Self::Devices { json: false } => devices(),
            Self::Schema => manual::schema(),
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut command, "postfx", &mut generated);
                return Ok(terminal::out(generated)?);
            }
            Self::Man { subcommand } => {
                command.build();
                let page = subcommand.map_or(Some(&command), |name| command.find_subcommand(name));
                let page =
                    page.ok_or_else(|| Error::new("there is no such subcommand").hint("`postfx --help` lists them"))?;
                clap_mangen::Man::new(page.clone()).render(&mut generated).map_err(Error::from)?;
                return Ok(terminal::out(generated)?);
            }
        };
        Ok(terminal::out(text)?)
    }
}

fn devices() -> String {
    let describe = |adapter: postfx::AdapterInfo| {
        let kind = if adapter.hardware { "hardware" } else { "software, so only with --device gpu" };
        printable(&format!(
            "gpu  {}: {kind}; {}, {}; up to {} pixels a side",
            adapter.name, adapter.backend, adapter.driver, adapter.max_side
        )) + "\n"
    };
    postfx::adapters().into_iter().map(describe).chain(["cpu  the built-in engine\n".into()]).collect()
}
