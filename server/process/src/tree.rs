//! A child process whose own children end with it: a process group on Unix, a job on Windows.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{sleep, timeout};

use crate::group::{Signal, signal_group};
use crate::reaper::Reaper;

const AFTER_EOF: Duration = Duration::from_millis(400);
const AFTER_SIGTERM: Duration = Duration::from_secs(1);

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub struct Command {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// This is the child's whole environment.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: Option<PathBuf>,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// Dropping it kills the tree.
pub struct Process {
    child: Box<dyn ChildWrapper>,
    pid: u32,
    reaper: Option<Reaper>,
}

impl Process {
    pub fn spawn(command: &Command, reaper: Option<Reaper>) -> io::Result<(Self, Pipes)> {
        let mut builder = tokio::process::Command::new(&command.program);
        builder.args(&command.args);
        builder.env_clear();
        builder.envs(command.env.iter().map(|(name, value)| (name, value)));
        builder.stdin(Stdio::piped());
        builder.stdout(Stdio::piped());
        builder.stderr(Stdio::piped());
        if let Some(cwd) = &command.cwd {
            builder.current_dir(cwd);
        }

        let mut wrapped = CommandWrap::from(builder);
        wrapped.wrap(KillOnDrop);
        #[cfg(unix)]
        wrapped.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        wrapped
            .wrap(process_wrap::tokio::JobObject)
            .wrap(process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW));
        let mut child = wrapped.spawn()?;

        let pid = child
            .id()
            .expect("a child that was never waited for has an id");
        let pipes = Pipes {
            stdin: child.stdin().take().expect("stdin is piped"),
            stdout: child.stdout().take().expect("stdout is piped"),
            stderr: child.stderr().take().expect("stderr is piped"),
        };
        if let Some(reaper) = &reaper {
            reaper.watch(pid);
        }
        tracing::debug!(pid, "started a process");
        Ok((Self { child, pid, reaper }, pipes))
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Waits for the first process only. The wrapper's own `wait` would wait for its children too.
    pub async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    /// Returns the status, if the process exits soon on its own.
    pub async fn exit_status(&mut self) -> Option<ExitStatus> {
        timeout(AFTER_EOF, self.exited()).await.ok()?.ok()
    }

    /// Lets a process whose stdin is closed exit, then asks the tree to end, and then kills it.
    pub async fn stop(mut self) {
        self.exit_status().await;
        // Windows has no way to ask.
        if cfg!(windows) {
            return self.kill().await;
        }
        signal_group(self.pid, Signal::Terminate);
        let gone = async {
            let _ = self.exited().await;
            while signal_group(self.pid, Signal::Probe) {
                sleep(Duration::from_millis(10)).await;
            }
        };
        if timeout(AFTER_SIGTERM, gone).await.is_err() {
            tracing::debug!(pid = self.pid, "the process tree did not end when asked");
        }
        self.kill().await;
    }

    pub async fn kill(mut self) {
        let _ = self.child.start_kill();
        // The first process may have left its group.
        let _ = self.child.inner_mut().start_kill();
        let _ = self.exited().await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.start_kill();
        if let Some(reaper) = &self.reaper {
            reaper.forget(self.pid);
        }
    }
}
