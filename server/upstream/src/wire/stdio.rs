//! Lines over a child's pipes. Reading and writing never wait for each other, or two large calls
//! would deadlock.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use model::api::LogSource;
use model::{Code, Message};
use net::{Fault, MOST_MESSAGE_BYTES, MOST_MESSAGE_MIB};
use parking_lot::Mutex;
use process::{Command, Pipes, Process, Reaper, grow_pipe};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::inbox::Inbox;
use crate::log::LogSink;

const READ_SIZE: usize = 8 << 10;
const PIPE_SIZE: usize = 64 << 10;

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
#[derive(Default)]
struct Outbox {
    bytes: Mutex<Vec<u8>>,
    filled: Notify,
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
        let outbox = Arc::<Outbox>::default();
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
        let mut waiting = self.outbox.bytes.lock();
        if waiting.len() > MOST_MESSAGE_BYTES {
            return Err(Fault::unsent(Code::NotReading));
        }
        if waiting.is_empty() {
            *waiting = line.into();
        } else {
            waiting.extend_from_slice(&line);
        }
        waiting.push(b'\n');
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
        Some(status) => exit_message(status, &stderr),
        None => Code::ClosedOutput.with("stderr", stderr),
    });
}

fn spawn<T: Send + 'static>(
    task: impl Future<Output = T> + Send + 'static,
) -> AbortOnDropHandle<T> {
    AbortOnDropHandle::new(tokio::spawn(task.in_current_span()))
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
        let lines = std::mem::take(&mut *outbox.bytes.lock());
        if lines.len() > PIPE_SIZE && !grown {
            grown = true;
            grow_pipe(&stdin);
        }
        if stdin.write_all(&lines).await.is_err() {
            return;
        }
    }
}

/// Returns whether it gave up on a line that is too long.
async fn read_lines(mut stdout: ChildStdout, inbox: Arc<Inbox>) -> bool {
    let mut buffer = BytesMut::new();
    let mut grown = false;
    loop {
        if buffer.capacity() - buffer.len() < READ_SIZE / 8 {
            buffer.reserve(READ_SIZE.max(3 * buffer.len().min(1 << 20)));
        }
        let mut searched = buffer.len();
        if stdout.read_buf(&mut buffer).await.unwrap_or(0) == 0 {
            return false;
        }
        if buffer.len() > PIPE_SIZE && !grown {
            grown = true;
            grow_pipe(&stdout);
        }
        let was_large = buffer.len() > READ_SIZE;
        while let Some(newline) = memchr::memchr(b'\n', &buffer[searched..]) {
            let line = buffer.split_to(searched + newline + 1).freeze();
            inbox.deliver(&line, None).await;
            searched = 0;
        }
        if buffer.len() > MOST_MESSAGE_BYTES {
            return true;
        }
        if was_large && buffer.is_empty() {
            buffer = BytesMut::new();
        }
    }
}

async fn read_errors(stderr: ChildStderr, log: Arc<dyn LogSink>) {
    let mut stderr = BufReader::with_capacity(1 << 10, stderr);
    let mut unpaused = 0;
    loop {
        let mut line = Vec::new();
        let mut bounded = (&mut stderr).take(PIPE_SIZE as u64);
        if bounded.read_until(b'\n', &mut line).await.unwrap_or(0) == 0 {
            return;
        }
        log.push(LogSource::Stderr, &system::printed_text(&line));
        // A flood then fills the service's own pipe instead of our time.
        unpaused += line.len() + 64;
        if unpaused > PIPE_SIZE {
            unpaused = 0;
            sleep(Duration::from_millis(2)).await;
        }
    }
}
