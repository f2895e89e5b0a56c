//! The `postfx` command.

mod cli;

fn main() {
    // Mesa looks for a Wayland display, and prints an error on machines with no desktop unless it has a place to look.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/dev/null") };
    }
    cli::main()
}
