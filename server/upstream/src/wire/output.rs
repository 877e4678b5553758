//! Reads what a child prints, line by line.

use std::sync::Arc;

use budget::Resource;
use bytes::BytesMut;
use model::Message;
use model::api::LogSource;
use net::{LARGE_BYTES, MOST_MESSAGE_BYTES, Turns, freed_aside};
use process::grow_pipe;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdout};

use crate::inbox::Inbox;
use crate::log::LogSink;
use crate::pace::Pace;

pub const PIPE_SIZE: usize = 64 << 10;
const READ_SIZE: usize = 8 << 10;

/// Of a line that there is no room for, this much is kept at each end, to tell whose reply it was.
const END_BYTES: usize = 128;

/// A line whose middle has been dropped.
struct Cut {
    reason: Message,
    dropped: usize,
}

/// Returns whether it gave up on a line that is too long.
pub async fn read_lines(mut stdout: ChildStdout, inbox: Arc<Inbox>) -> bool {
    let mut buffer = BytesMut::new();
    let mut held = inbox.account.nothing(Resource::Messages);
    let mut cut: Option<Cut> = None;
    let mut grown = false;
    let mut turns = Turns::default();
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
        if searched > LARGE_BYTES {
            turns.after(buffer.len() - searched).await;
        }
        let was_large = buffer.len() > READ_SIZE;
        while let Some(newline) = memchr::memchr(b'\n', &buffer[searched..]) {
            if searched + newline > MOST_MESSAGE_BYTES {
                return true;
            }
            let line = freed_aside(buffer.split_to(searched + newline + 1).freeze());
            if line.len() > LARGE_BYTES {
                // What follows it must not keep its memory.
                buffer = buffer[..].into();
            }
            // From here on it counts against whoever it is for.
            held.shrink_to(0);
            match cut.take() {
                Some(cut) => inbox.lose(&line, cut.reason),
                None => _ = inbox.deliver(&line, None).await,
            }
            searched = 0;
        }
        if buffer.len() + cut.as_ref().map_or(0, |cut| cut.dropped) > MOST_MESSAGE_BYTES {
            return true;
        }
        if cut.is_none()
            && buffer.len() > READ_SIZE
            && let Err(reason) = held.resize(buffer.len())
        {
            held.shrink_to(0);
            cut = Some(Cut { reason, dropped: 0 });
        }
        if let Some(cut) = &mut cut {
            cut.dropped += buffer.len() - 2 * END_BYTES;
            let ends = [&buffer[..END_BYTES], &buffer[buffer.len() - END_BYTES..]];
            buffer = ends.concat().as_slice().into();
        } else if was_large && buffer.is_empty() {
            buffer = BytesMut::new();
        }
    }
}

pub async fn read_errors(stderr: ChildStderr, log: Arc<dyn LogSink>) {
    let mut stderr = BufReader::with_capacity(1 << 10, stderr);
    let pace = Pace::default();
    loop {
        let mut line = Vec::new();
        let mut bounded = (&mut stderr).take(PIPE_SIZE as u64);
        if bounded.read_until(b'\n', &mut line).await.unwrap_or(0) == 0 {
            return;
        }
        log.push(LogSource::Stderr, &system::printed_text(&line));
        pace.after_line(line.len()).await;
    }
}
