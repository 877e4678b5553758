//! A child process in a group of its own, so that its children end with it.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use model::{Code, Message};
use tokio::process::Child;
use tokio::time::{sleep, timeout};

use super::reaper::Reaper;
use crate::launch::Command;

const AFTER_EOF: Duration = Duration::from_millis(400);
const AFTER_SIGTERM: Duration = Duration::from_secs(1);

pub struct Process {
    pub child: Child,
    pub pid: u32,
    reaper: Option<Reaper>,
}

#[derive(Clone, Copy)]
pub enum Signal {
    Terminate,
    Kill,
    /// Only asks whether the group still exists.
    Probe,
}

impl Process {
    pub fn spawn(command: &Command, reaper: Option<Reaper>) -> Result<Self, Message> {
        let mut builder = tokio::process::Command::new(&command.program);
        builder
            .args(&command.args)
            .env_clear()
            .envs(command.env.iter().map(|(name, value)| (name, value)));
        builder
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        if let Some(cwd) = &command.cwd {
            builder.current_dir(cwd);
        }
        #[cfg(unix)]
        builder.process_group(0);
        let failed = |error| {
            Code::SpawnFailed
                .with("command", command.program.display())
                .with_io_error("cause", &error)
        };
        let child = builder.spawn().map_err(failed)?;
        let pid = child
            .id()
            .expect("a child that was never waited for has an id");
        reaper.iter().for_each(|reaper| reaper.watch(pid));
        Ok(Self { child, pid, reaper })
    }

    /// The status, if it exits soon on its own.
    pub async fn exit_status(&mut self) -> Option<ExitStatus> {
        timeout(AFTER_EOF, self.child.wait()).await.ok()?.ok()
    }

    /// Its stdin is closed by now. Asks, then insists.
    pub async fn stop(&mut self) {
        self.exit_status().await;
        signal_group(self.pid, Signal::Terminate);
        let gone = async {
            let _ = self.child.wait().await;
            while signal_group(self.pid, Signal::Probe) {
                sleep(Duration::from_millis(10)).await;
            }
        };
        let _ = timeout(AFTER_SIGTERM, gone).await;
    }

    pub async fn kill(mut self) {
        signal_group(self.pid, Signal::Kill);
        let _ = self.child.kill().await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        signal_group(self.pid, Signal::Kill);
        self.reaper
            .iter()
            .for_each(|reaper| reaper.forget(self.pid));
    }
}

/// Says how a process ended, and what it printed last.
pub fn exit_message(status: ExitStatus, stderr: &str) -> Message {
    let by_code = status.code().map(|code| Code::ExitCode.with("code", code));
    // On Unix the status reads "signal: 9 (SIGKILL)".
    let by_signal =
        || Some(Code::ExitSignal.with("signal", status.to_string().strip_prefix("signal: ")?));
    Code::Exited
        .with("stderr", stderr)
        .with_meaning("status", status, by_code.or_else(by_signal))
}

/// Returns whether any process was there.
#[cfg(unix)]
pub fn signal_group(group: u32, signal: Signal) -> bool {
    use rustix::process::{self, Pid};
    let Some(group) = i32::try_from(group)
        .ok()
        .filter(|group| *group > 1)
        .and_then(Pid::from_raw)
    else {
        return false;
    };
    let sent = match signal {
        Signal::Terminate => process::kill_process_group(group, process::Signal::TERM),
        Signal::Kill => process::kill_process_group(group, process::Signal::KILL),
        Signal::Probe => process::test_kill_process_group(group),
    };
    sent.is_ok()
}

#[cfg(not(unix))]
pub fn signal_group(_: u32, _: Signal) -> bool {
    false
}
