//! Response bodies, whole or as server-sent events, within the message limit.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::{Bytes, BytesMut};
use futures::StreamExt;
use futures::stream::BoxStream;
use model::{Code, Message};
use reqwest::Response;
use sse_stream::{Sse, SseStream};

use crate::{MOST_MESSAGE_BYTES, MOST_MESSAGE_MIB, failure};

pub struct Events {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// Bytes since the last blank line or event.
    pending: Arc<AtomicUsize>,
}

impl Events {
    pub fn new(response: Response) -> Self {
        let pending = Arc::new(AtomicUsize::new(0));
        let counter = pending.clone();
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
            if chunk.ends_with(b"\n\n") || chunk.ends_with(b"\r\n\r\n") {
                counter.store(0, Relaxed);
            } else if counter.fetch_add(chunk.len(), Relaxed) > MOST_MESSAGE_BYTES {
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
        match (event, self.pending.swap(0, Relaxed)) {
            (Some(Ok(event)), _) => Ok(event),
            (_, pending) if pending > MOST_MESSAGE_BYTES => Err(too_large()),
            _ => Err(Code::StreamEnded.into()),
        }
    }
}

pub async fn read_body(mut response: Response) -> Result<Bytes, Message> {
    let mut body = BytesMut::new();
    while let Some(chunk) = response
        .chunk()
        .await
        .map_err(|error| failure(response.url(), &error).reason)?
    {
        if body.len() + chunk.len() > MOST_MESSAGE_BYTES {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.freeze())
}

fn too_large() -> Message {
    Code::MessageTooLarge.with("most", MOST_MESSAGE_MIB)
}
