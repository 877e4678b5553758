//! Files and text, where operating systems differ. This crate has no C dependency, so that it can be
//! linted for every system.

mod files;
#[cfg(windows)]
mod windows;

use std::borrow::Cow;

pub use files::{create_private_folder, open_private, patiently, touch};

/// Returns a line that a program has printed. On Windows, Node.js prints UTF-8 into the same pipe as
/// `cmd.exe` and Python print the system's code page.
pub fn printed_text(line: &[u8]) -> Cow<'_, str> {
    #[cfg(windows)]
    if str::from_utf8(line).is_err() {
        return windows::from_code_page(line).into();
    }
    String::from_utf8_lossy(line)
}
