//! A child process whose own children end with it: a session on Unix, a job on Windows.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::reaper::Reaper;
use crate::sandbox::Sandbox;
use crate::session::{Groups, Signal};

const AFTER_EOF: Duration = Duration::from_millis(400);
const AFTER_SIGTERM: Duration = Duration::from_secs(1);
const AFTER_SIGKILL: Duration = Duration::from_secs(5);

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

#[derive(Clone)]
pub struct Command {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// This is the child's whole environment.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: Option<PathBuf>,
    pub sandbox: Option<Sandbox>,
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
    is_ended: bool,
}

impl Process {
    pub async fn spawn(command: &Command, reaper: Option<Reaper>) -> io::Result<(Self, Pipes)> {
        let command = command.clone();
        // The program or its folder may be on a slow disk.
        spawn_blocking(move || Self::spawn_here(&command, reaper)).await?
    }

    fn spawn_here(command: &Command, reaper: Option<Reaper>) -> io::Result<(Self, Pipes)> {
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
        if let Some(sandbox) = &command.sandbox {
            sandbox.confine(&mut builder)?;
        }

        let mut wrapped = CommandWrap::from(builder);
        wrapped.wrap(KillOnDrop);
        #[cfg(unix)]
        wrapped.wrap(process_wrap::tokio::ProcessSession);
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
        let process = Self {
            child,
            pid,
            reaper,
            is_ended: false,
        };
        Ok((process, pipes))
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
        let mut groups = self.groups().await;
        // Windows has no way to ask, and so no groups.
        if groups.is_empty() {
            return self.kill_groups(groups).await;
        }
        groups.signal(Signal::Terminate);
        let gone = async {
            let _ = self.exited().await;
            while !groups.is_empty() {
                sleep(Duration::from_millis(10)).await;
                groups.signal(Signal::Probe);
            }
        };
        if timeout(AFTER_SIGTERM, gone).await.is_err() {
            tracing::debug!(pid = self.pid, "the process tree did not end when asked");
        }
        self.kill().await;
    }

    pub async fn kill(mut self) {
        let groups = self.groups().await;
        self.kill_groups(groups).await;
    }

    async fn kill_groups(mut self, mut groups: Groups) {
        groups.signal(Signal::Kill);
        let _ = self.child.start_kill();
        self.is_ended = true;
        // A process that is stuck on a lost disk does not even end when it is killed.
        let _ = timeout(AFTER_SIGKILL, self.exited()).await;
    }

    async fn groups(&mut self) -> Groups {
        let session = [self.pid].into();
        let found = spawn_blocking(move || Groups::of_sessions(&session)).await;
        found.unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.is_ended {
            Groups::of_sessions(&[self.pid].into()).signal(Signal::Kill);
            let _ = self.child.start_kill();
        }
        if let Some(reaper) = &self.reaper {
            reaper.forget(self.pid);
        }
    }
}
