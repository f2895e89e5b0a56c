//! The `postfx` command.

#![forbid(unsafe_code)]

mod cli;

fn main() {
    cli::main()
}
