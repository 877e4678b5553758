//! A helper process that ends the services when the console is killed and cannot do so itself.
//!
//! Linux's parent-death signal would miss grandchildren. The helper is told of each process group
//! on a pipe, and the pipe closes however the console ends.

use std::collections::HashSet;
use std::io::{self, BufRead, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use crate::group::{Signal, signal_group};

#[derive(Clone)]
pub struct Reaper(Arc<ChildStdin>);

impl Reaper {
    /// `command` must call [`run`].
    pub fn start(mut command: Command) -> io::Result<Self> {
        command
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // The helper leaves the terminal's group, so that Ctrl-C and a hang-up leave it to finish.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let pipe = command.spawn()?.stdin.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self(Arc::new(pipe)))
    }

    pub(crate) fn watch(&self, group: u32) {
        self.tell('+', group);
    }

    pub(crate) fn forget(&self, group: u32) {
        self.tell('-', group);
    }

    fn tell(&self, sign: char, group: u32) {
        if let Err(error) = (&*self.0).write_all(format!("{sign}{group}\n").as_bytes()) {
            tracing::debug!("the reaper is gone: {error}");
        }
    }
}

pub fn run() {
    let mut groups = HashSet::new();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let Some((sign, group)) = line.split_at_checked(1) else {
            continue;
        };
        let Ok(group) = group.parse::<u32>() else {
            continue;
        };
        if sign == "+" {
            groups.insert(group);
        } else {
            groups.remove(&group);
        }
    }
    groups.retain(|&group| signal_group(group, Signal::Terminate));
    if !groups.is_empty() {
        std::thread::sleep(Duration::from_millis(500));
    }
    for group in groups {
        signal_group(group, Signal::Kill);
    }
}
