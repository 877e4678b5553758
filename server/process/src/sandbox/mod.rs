//! Keeps a process, and all that it starts, to the files and the network that it is given.

#[cfg(target_os = "linux")]
mod linux;

use std::io;
use std::path::PathBuf;

/// The process can open nothing but these. One that does not exist is passed over.
#[derive(Clone, Default)]
pub struct Sandbox {
    /// Reading includes running.
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub network: bool,
}

impl Sandbox {
    /// Fails unless this system can enforce a sandbox in full.
    pub fn check_support() -> io::Result<()> {
        Self::default().confine(&mut tokio::process::Command::new(""))
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn confine(&self, command: &mut tokio::process::Command) -> io::Result<()> {
        linux::confine(&self.read, &self.write, self.network, command)
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn confine(&self, _: &mut tokio::process::Command) -> io::Result<()> {
        Err(io::Error::other(std::env::consts::OS))
    }
}
