//! Keeps the C library's allocator within the memory budget.

/// glibc gives threads arenas of their own, up to eight for each core. Each takes 64 MB of address space and keeps what
/// is freed in it, so many threads would use up a small limit before the first frame. See mallopt(3).
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn keep_within(budget: u64) {
    use nix::libc;

    const BYTES_PER_ARENA: u64 = 512 << 20;
    // SAFETY: mallopt only sets a parameter, and takes no pointers.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, (1 + budget / BYTES_PER_ARENA).min(1024) as i32) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn keep_within(_: u64) {}
