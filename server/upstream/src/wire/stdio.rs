//! Lines over a child's pipes. Reading and writing never wait for each other, or two large calls
//! would deadlock.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use budget::{Account, Held, Resource};
use bytes::Bytes;
use model::{Code, Message};
use net::{Fault, LARGE_BYTES, MOST_MESSAGE_MIB, Turns, freed_aside};
use parking_lot::Mutex;
use process::{Command, Pipes, Process, Reaper, grow_pipe};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::output::{PIPE_SIZE, read_errors, read_lines};
use crate::inbox::Inbox;

/// The pipes of a process that has exited are read for this much longer.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

pub struct Stdio {
    pub pid: u32,
    outbox: Arc<Outbox>,
    stop: CancellationToken,
    ended: CancellationToken,
    _stop_on_drop: DropGuard,
}

/// Lines that wait to be written. Those that arrive together go out in one write.
struct Outbox {
    waiting: Mutex<Waiting>,
    filled: Notify,
}

struct Waiting {
    bytes: Vec<u8>,
    /// This also covers the lines that are being written.
    held: Held,
}

impl Stdio {
    pub async fn start(
        command: &Command,
        inbox: Arc<Inbox>,
        reaper: Option<Reaper>,
    ) -> Result<Self, Message> {
        let (process, pipes) = Process::spawn(command, reaper).await.map_err(|error| {
            Code::SpawnFailed
                .with("command", command.program.display())
                .with_io_error("cause", &error)
        })?;
        let pid = process.pid();
        let outbox = Arc::new(Outbox {
            waiting: Mutex::new(Waiting {
                bytes: Vec::new(),
                // Each process has a share of its own, so that one key's hung instance stops no other.
                held: Account::default().nothing(Resource::Unsent),
            }),
            filled: Notify::new(),
        });
        let stop = CancellationToken::new();
        let ended = CancellationToken::new();
        let running = run_process(
            process,
            pipes,
            outbox.clone(),
            inbox,
            stop.clone(),
            ended.clone().drop_guard(),
        );
        tokio::spawn(running.in_current_span());
        Ok(Self {
            pid,
            outbox,
            _stop_on_drop: stop.clone().drop_guard(),
            stop,
            ended,
        })
    }

    pub fn send(&self, line: Bytes) -> Result<(), Fault> {
        let mut waiting = self.outbox.waiting.lock();
        let Waiting { bytes, held } = &mut *waiting;
        held.resize(held.amount() + line.len() + 1)
            .map_err(Fault::unsent)?;
        if bytes.is_empty() {
            *bytes = line.into();
        } else {
            bytes.extend_from_slice(&line);
        }
        bytes.push(b'\n');
        drop(waiting);
        self.outbox.filled.notify_one();
        Ok(())
    }

    pub async fn close(&self) {
        self.stop.cancel();
        self.ended.cancelled().await;
    }
}

/// Owns the process until it and its children are gone.
async fn run_process(
    mut process: Process,
    pipes: Pipes,
    outbox: Arc<Outbox>,
    inbox: Arc<Inbox>,
    stop: CancellationToken,
    _ended: DropGuard,
) {
    let first_line = inbox.log.last_number();
    let writer = spawn(write_lines(pipes.stdin, outbox));
    let mut reader = spawn(read_lines(pipes.stdout, inbox.clone()));
    let errors = spawn(read_errors(pipes.stderr, inbox.log.clone()));

    let too_large = tokio::select! {
        () = stop.cancelled() => {
            inbox.close(Code::Stopped.into());
            drop(writer);
            return process.stop().await;
        }
        read = &mut reader => matches!(read, Ok(true)),
        _ = process.exited() => matches!(timeout(LAST_OUTPUT, &mut reader).await, Ok(Ok(true))),
    };
    let status = if too_large {
        None
    } else {
        process.exit_status().await
    };
    process.kill().await;
    let _ = timeout(LAST_OUTPUT, errors).await;
    let stderr = inbox.log.last_words(first_line);
    inbox.close(match status {
        _ if too_large => Code::MessageTooLarge.with("most", MOST_MESSAGE_MIB),
        Some(_) if is_failed_download(&stderr) => Code::DownloadFailed.with("stderr", stderr),
        Some(status) => exit_message(status, &stderr),
        None => Code::ClosedOutput.with("stderr", stderr),
    });
}

fn spawn<T: Send + 'static>(
    task: impl Future<Output = T> + Send + 'static,
) -> AbortOnDropHandle<T> {
    AbortOnDropHandle::new(tokio::spawn(task.in_current_span()))
}

/// Whether these are the last words of npm or uv when it cannot get a package.
fn is_failed_download(stderr: &str) -> bool {
    const SIGNS: [&str; 6] = [
        "npm error 404",
        "npm error network",
        "npm error If you are behind a proxy",
        "error: Failed to fetch",
        "× Failed to download",
        "× No solution found when resolving",
    ];
    let is_sign = |line: &str| SIGNS.iter().any(|sign| line.starts_with(sign));
    stderr.lines().any(is_sign)
}

/// Says how a process ended, and what it printed last.
fn exit_message(status: ExitStatus, stderr: &str) -> Message {
    let by_code = status.code().map(|code| Code::ExitCode.with("code", code));
    // On Unix the status reads "signal: 9 (SIGKILL)".
    let by_signal =
        || Some(Code::ExitSignal.with("signal", status.to_string().strip_prefix("signal: ")?));
    Code::Exited
        .with("stderr", stderr)
        .with_meaning("status", status, by_code.or_else(by_signal))
}

async fn write_lines(mut stdin: ChildStdin, outbox: Arc<Outbox>) {
    let mut grown = false;
    loop {
        outbox.filled.notified().await;
        let lines = freed_aside(std::mem::take(&mut outbox.waiting.lock().bytes).into());
        if lines.len() > PIPE_SIZE && !grown {
            grown = true;
            grow_pipe(&stdin);
        }
        let mut turns = Turns::default();
        for piece in lines.chunks(LARGE_BYTES) {
            if stdin.write_all(piece).await.is_err() {
                return;
            }
            turns.after(piece.len()).await;
        }
        let held = &mut outbox.waiting.lock().held;
        held.shrink_to(held.amount() - lines.len());
    }
}
