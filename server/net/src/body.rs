//! Bodies, whole or as server-sent events, within the message limit and their owner's budget.

use std::io;
use std::pin::pin;
use std::sync::Arc;

use budget::{Account, Held, Resource};
use bytes::{Bytes, BytesMut};
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use model::{Code, Message};
use parking_lot::Mutex;
use reqwest::Response;
use sse_stream::{Sse, SseStream};

use crate::{MOST_MESSAGE_BYTES, MOST_MESSAGE_MIB, Turns, failure, freed_aside};

pub struct Events {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// The bytes since the last blank line or event, or why there may be no more.
    pending: Arc<Mutex<Result<Held, Message>>>,
}

impl Events {
    pub fn new(response: Response, account: &Account) -> Self {
        let pending = Arc::new(Mutex::new(Ok(account.nothing(Resource::Messages))));
        let counted = pending.clone();
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
            let mut pending = counted.lock();
            let Ok(held) = &mut *pending else {
                return Err(io::ErrorKind::FileTooLarge.into());
            };
            if chunk.ends_with(b"\n\n") || chunk.ends_with(b"\r\n\r\n") {
                held.shrink_to(0);
            } else if let Err(refusal) = grow(held, held.amount() + chunk.len()) {
                *pending = Err(refusal);
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            Ok::<_, io::Error>(chunk)
        });
        Self {
            stream: SseStream::from_bytes_stream(chunks).boxed(),
            pending,
        }
    }

    /// Fails at the end of the stream too.
    pub async fn next(&mut self) -> Result<Sse, Message> {
        let event = self.stream.next().await;
        match &mut *self.pending.lock() {
            Ok(held) => held.shrink_to(0),
            Err(refusal) => return Err(refusal.clone()),
        }
        event.and_then(Result::ok).ok_or(Code::StreamEnded.into())
    }
}

/// The body counts against the account while it is read.
pub async fn read_body(response: Response, account: &Account) -> Result<Bytes, Message> {
    let announced = response.content_length().unwrap_or_default();
    let url = response.url().clone();
    let chunks = response.bytes_stream();
    let chunks = chunks.map_err(|error| failure(&url, &error).reason);
    Ok(read_chunks(chunks, announced, account).await?.0)
}

/// A body that announces too great a length is refused before any of it is read.
pub async fn read_chunks(
    chunks: impl Stream<Item = Result<Bytes, Message>>,
    announced: u64,
    account: &Account,
) -> Result<(Bytes, Held), Message> {
    let announced = usize::try_from(announced).unwrap_or(usize::MAX);
    let mut held = account.nothing(Resource::Messages);
    grow(&mut held, announced)?;
    let mut chunks = pin!(chunks);
    let mut body = BytesMut::new();
    let mut turns = Turns::default();
    while let Some(chunk) = chunks.try_next().await? {
        // Most bodies come in one piece, which needs no copy.
        if body.is_empty() && announced > 0 && chunk.len() == announced {
            while chunks.try_next().await?.is_some() {}
            return Ok((chunk, held));
        }
        grow(&mut held, announced.max(body.len() + chunk.len()))?;
        body.reserve(announced.saturating_sub(body.len()));
        body.extend_from_slice(&chunk);
        turns.after(chunk.len()).await;
    }
    Ok((freed_aside(body.freeze()), held))
}

fn grow(held: &mut Held, size: usize) -> Result<(), Message> {
    if size > MOST_MESSAGE_BYTES {
        return Err(Code::MessageTooLarge.with("most", MOST_MESSAGE_MIB));
    }
    held.resize(size)
}
