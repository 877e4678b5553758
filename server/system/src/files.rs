//! Files for their owner alone, and files that another program holds open.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

/// Editors, virus scanners and backup programs let go of a file within this time.
const PATIENCE: Duration = Duration::from_secs(1);

/// Opens a file to change it in place, creating it for its owner alone.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    create_private(path, || patiently(|| options.open(path)))
}

/// On Windows, what is made inside it later is private too.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    create_private(path, || builder.create(path))
}

/// Only Windows lets one program shut others out of a file.
fn is_in_use(error: &io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    cfg!(windows)
        && matches!(
            error.raw_os_error(),
            Some(SHARING_VIOLATION | LOCK_VIOLATION)
        )
}

/// Tries again for a while, if another program has the file open.
pub fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let began = Instant::now();
    loop {
        match attempt() {
            Err(error) if is_in_use(&error) && began.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(20));
            }
            outcome => return outcome,
        }
    }
}

/// What is there already keeps the access that its owner gave it.
#[cfg(windows)]
fn create_private<T>(path: &Path, create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let is_new = !path.exists();
    let created = create()?;
    if is_new {
        crate::windows::restrict_to_user(path)?;
    }
    Ok(created)
}

#[cfg(not(windows))]
fn create_private<T>(_: &Path, create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    create()
}

/// Sets the time of the last change to now. Unix lets only a file's owner name a time, but anyone
/// who can write it may say "now".
#[cfg(unix)]
pub fn touch(file: &File) -> io::Result<()> {
    use rustix::fs::{Timespec, Timestamps, UTIME_NOW, futimens};
    let now = Timespec {
        tv_sec: 0,
        tv_nsec: UTIME_NOW,
    };
    let times = Timestamps {
        last_access: now,
        last_modification: now,
    };
    Ok(futimens(file, &times)?)
}

#[cfg(not(unix))]
pub fn touch(file: &File) -> io::Result<()> {
    file.set_modified(std::time::SystemTime::now())
}
