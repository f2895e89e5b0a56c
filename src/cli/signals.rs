//! Stopping on a signal, and exiting.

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
    for signal in [SIGINT, SIGTERM].into_iter().chain(schedulers_signals()) {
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

/// The other signals that end a process by default, which schedulers send as warnings or at a limit. One that is being
/// ignored, as SIGHUP is under nohup, stays so.
#[cfg(unix)]
fn schedulers_signals() -> impl Iterator<Item = i32> {
    use nix::libc::{self, SIGALRM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU};

    let is_heeded = |&signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the present one.
        unsafe {
            let mut present: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut present) == 0 && present.sa_sigaction != libc::SIG_IGN
        }
    };
    [SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGXCPU].into_iter().filter(is_heeded)
}

#[cfg(not(unix))]
fn schedulers_signals() -> impl Iterator<Item = i32> {
    std::iter::empty()
}

/// Exits at once, without waiting for a GPU driver to tear itself down. After a signal, the status is the shell's for
/// it.
pub fn exit(status: i32) -> ! {
    let signal = SIGNAL.load(Ordering::Relaxed) as i32;
    signal_hook::low_level::exit(if signal == 0 { status } else { 128 + signal })
}
