//! A Linux write lease: while it is held, any other program that opens the file waits.

use std::fs::File;
use std::io;
use std::time::{Duration, Instant};

/// A lease is refused while anyone else has the file open, which is mostly for an instant.
const WAIT_AT_MOST: Duration = Duration::from_millis(150);

/// False where there are no leases, as on a network mount or for another user's file, or if the file stays open.
pub fn take(file: &File) -> bool {
    let deadline = Instant::now() + WAIT_AT_MOST;
    loop {
        match system::take(file) {
            Err(error)
                if error.kind() == io::ErrorKind::WouldBlock && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(1));
            }
            outcome => return outcome.is_ok(),
        }
    }
}

pub use system::release;

#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::AsRawFd;

    use libc::c_int;

    use super::{File, io};

    /// From `<fcntl.h>`; the `libc` crate lacks it.
    const F_SETSIG: c_int = 10;

    pub fn take(file: &File) -> io::Result<()> {
        // The kernel signals the holder when someone waits. Its default, SIGIO, would kill us; SIGURG is ignored.
        set(file, F_SETSIG, libc::SIGURG)?;
        set(file, libc::F_SETLEASE, libc::F_WRLCK)
    }

    pub fn release(file: &File) {
        if let Err(error) = set(file, libc::F_SETLEASE, libc::F_UNLCK) {
            tracing::debug!("cannot release a lease: {error}");
        }
    }

    #[allow(unsafe_code)]
    fn set(file: &File, command: c_int, value: c_int) -> io::Result<()> {
        // SAFETY: `file` keeps the descriptor open, and both commands above take an integer, not a pointer.
        let result = unsafe { libc::fcntl(file.as_raw_fd(), command, value) };
        if result == -1 {
            Err(io::Error::last_os_error())
        } else {
            Ok(())
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{File, io};

    pub fn take(_: &File) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn release(_: &File) {}
}
