//! Lines over a child's pipes. Reading and writing never wait for each other, or two large calls would deadlock.

use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use model::api::LogSource;
use model::{Code, Message};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use super::process::{Process, exit_message};
use super::reaper::Reaper;
use crate::inbox::Inbox;
use crate::launch::Command;
use crate::log::Log;
use crate::protocol::{MOST_MESSAGE_BYTES, MOST_MESSAGE_MIB};
use net::Fault;

const READ_SIZE: usize = 8 << 10;
const PIPE_SIZE: usize = 64 << 10;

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
    pub fn start(
        command: &Command,
        inbox: Arc<Inbox>,
        reaper: Option<Reaper>,
    ) -> Result<Self, Message> {
        let process = Process::spawn(command, reaper)?;
        let (outbox, stop, ended) = (
            Arc::<Outbox>::default(),
            CancellationToken::new(),
            CancellationToken::new(),
        );
        let pid = process.pid;
        tokio::spawn(attend(
            process,
            outbox.clone(),
            inbox,
            stop.clone(),
            ended.clone().drop_guard(),
        ));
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

/// Owns the process until it and its group are gone.
async fn attend(
    mut process: Process,
    outbox: Arc<Outbox>,
    inbox: Arc<Inbox>,
    stop: CancellationToken,
    _ended: DropGuard,
) {
    let child = &mut process.child;
    let (Some(stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return;
    };
    let first_line = inbox.log.last_number();
    let writer = AbortOnDropHandle::new(tokio::spawn(write_lines(stdin, outbox)));
    let mut reader = AbortOnDropHandle::new(tokio::spawn(read_lines(stdout, inbox.clone())));
    let errors = AbortOnDropHandle::new(tokio::spawn(read_errors(stderr, inbox.log.clone())));

    let last_output = Duration::from_millis(100);
    let too_large = tokio::select! {
        () = stop.cancelled() => {
            inbox.close(Code::Stopped.into());
            drop(writer);
            process.stop().await;
            return process.kill().await;
        }
        too_large = &mut reader => too_large.unwrap_or_default(),
        _ = child.wait() => timeout(last_output, &mut reader).await.is_ok_and(|read| read.unwrap_or_default()),
    };
    let status = if too_large {
        None
    } else {
        process.exit_status().await
    };
    process.kill().await;
    let _ = timeout(last_output, errors).await;
    let stderr = inbox.log.last_words(first_line);
    inbox.close(match status {
        _ if too_large => Code::MessageTooLarge.with("most", MOST_MESSAGE_MIB),
        Some(status) => exit_message(status, &stderr),
        None => Code::ClosedOutput.with("stderr", stderr),
    });
}

async fn write_lines(mut stdin: ChildStdin, outbox: Arc<Outbox>) {
    let mut grown = false;
    loop {
        outbox.filled.notified().await;
        let lines = std::mem::take(&mut *outbox.bytes.lock());
        if lines.len() > PIPE_SIZE && !std::mem::replace(&mut grown, true) {
            grow_pipe(&stdin);
        }
        if stdin.write_all(&lines).await.is_err() {
            return;
        }
    }
}

/// Returns whether it gave up on a line that is too long.
async fn read_lines(mut stdout: ChildStdout, inbox: Arc<Inbox>) -> bool {
    let (mut buffer, mut grown) = (BytesMut::new(), false);
    loop {
        if buffer.capacity() - buffer.len() < READ_SIZE / 8 {
            buffer.reserve(READ_SIZE.max(3 * buffer.len().min(1 << 20)));
        }
        let mut searched = buffer.len();
        if stdout.read_buf(&mut buffer).await.unwrap_or(0) == 0 {
            return false;
        }
        if buffer.len() > PIPE_SIZE && !std::mem::replace(&mut grown, true) {
            grow_pipe(&stdout);
        }
        let was_large = buffer.len() > READ_SIZE;
        while let Some(newline) = memchr::memchr(b'\n', &buffer[searched..]) {
            inbox.deliver(&buffer.split_to(searched + newline + 1).freeze(), None);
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

async fn read_errors(stderr: ChildStderr, log: Arc<Log>) {
    let mut stderr = BufReader::with_capacity(1 << 10, stderr);
    let mut unpaused = 0;
    loop {
        let mut line = Vec::new();
        if (&mut stderr)
            .take(PIPE_SIZE as u64)
            .read_until(b'\n', &mut line)
            .await
            .unwrap_or(0)
            == 0
        {
            return;
        }
        log.push(LogSource::Stderr, &String::from_utf8_lossy(&line));
        // A flood then fills the service's own pipe instead of our time.
        unpaused += line.len() + 64;
        if unpaused > PIPE_SIZE {
            unpaused = 0;
            sleep(Duration::from_millis(2)).await;
        }
    }
}

/// A large message then crosses in one step. Only done on need: the system limits a user's total pipe space.
#[cfg(target_os = "linux")]
fn grow_pipe(pipe: &impl std::os::fd::AsFd) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
}

#[cfg(not(target_os = "linux"))]
fn grow_pipe<T>(_: &T) {}
