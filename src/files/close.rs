//! Learns whether a file's data was accepted, which dropping a `File` never tells.

use std::io;

/// NFS sends a file's data whenever a descriptor of it is closed, and only then reports a full quota (close(2)). This
/// closes a duplicate, so the file keeps its lock.
#[cfg(unix)]
pub fn confirm(file: &impl std::os::fd::AsFd) -> io::Result<()> {
    Ok(nix::unistd::close(file.as_fd().try_clone_to_owned()?)?)
}

/// Closing a handle reports no such errors.
#[cfg(not(unix))]
pub fn confirm<T>(_: &T) -> io::Result<()> {
    Ok(())
}
