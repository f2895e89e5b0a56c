//! The command line: a file for each subcommand, over the library's public API.

mod allocator;
mod apply;
mod arguments;
mod bake;
mod check;
mod counter;
mod diff;
mod failure;
mod info;
mod plan;
mod progress;
mod qc;
mod reference;
mod sheet;
mod signals;
mod terminal;
mod verbose;
mod watch;

use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  postfx apply scene.exr --chain aces_fxaa -o out.png
  postfx apply 'shot.####.exr' --chain review -o 'review/shot.####.jpg'
  postfx presets cinematic > look.toml && postfx check look.toml

Exit status: 0 when all was done; 1 when an input, the chain, a budget or a write failed; 2 for wrong usage.";

/// Tone mapping, bloom, anti-aliasing and grading for rendered images.
#[derive(Parser)]
#[command(name = "postfx", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Apply(Box<apply::Apply>),
    Check(check::Check),
    Plan(plan::Plan),
    Bake(bake::Bake),
    Info(info::Info),
    Sheet(sheet::Sheet),
    Diff(diff::Diff),
    Qc(qc::Qc),
    #[command(flatten)]
    Reference(reference::Reference),
}

pub fn main() -> ! {
    let command = Cli::parse().command;
    // The library turns a panic into an error, which says enough.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let outcome = postfx::contain(|| {
        Ok(match command {
            Command::Apply(apply) => apply.run(),
            Command::Check(check) => check.run(),
            Command::Plan(plan) => plan.run(),
            Command::Bake(bake) => bake.run(),
            Command::Info(info) => info.run(),
            Command::Sheet(sheet) => sheet.run(),
            Command::Diff(diff) => diff.run(),
            Command::Qc(qc) => qc.run(),
            Command::Reference(reference) => reference.run(Cli::command()),
        })
    });
    let outcome = outcome.unwrap_or_else(|fault| Err(fault.into()));
    signals::exit(i32::from(outcome.inspect_err(failure::show).is_err()))
}
