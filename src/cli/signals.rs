//! Stopping on Ctrl-C or SIGTERM, and exiting.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// How long the frames under way get to wind up, before the process leaves without them.
const GRACE: Duration = Duration::from_millis(700);
const POLL: Duration = Duration::from_millis(50);

/// The signal that came, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Returns a flag that a signal sets.
pub fn listen() -> postfx::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
        flag::register(signal, stop.clone())?;
    }
    // With any handler, passing a file size limit is a failed write rather than the end of the process.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;

    let seen = stop.clone();
    std::thread::Builder::new().spawn(move || {
        while !seen.load(Ordering::Relaxed) {
            std::thread::sleep(POLL);
        }
        std::thread::sleep(GRACE);
        postfx::stop_writing();
        exit(1)
    })?;
    Ok(stop)
}

/// Exits at once, without waiting for a GPU driver to tear itself down. After a signal, the status is the shell's for
/// it.
pub fn exit(status: i32) -> ! {
    let signal = SIGNAL.load(Ordering::Relaxed) as i32;
    signal_hook::low_level::exit(if signal == 0 { status } else { 128 + signal })
}
