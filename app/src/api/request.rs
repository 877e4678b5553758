//! One request to `/api/v1`, typed by its answer.

use std::sync::Arc;
use std::time::Duration;

use gloo_net::http::{Method, RequestBuilder};
use leptos::prelude::*;
use model::Code;
use model::api::Failure;
use serde::Serialize;
use serde::de::DeserializeOwned;
use web_sys::AbortController;

use crate::links::{href, with_query};

/// A read that hangs would hold up the next poll for good.
const READ_WITHIN: Duration = Duration::from_secs(60);

const NOT_MODIFIED: u16 = 304;

type Decode<T> = Arc<dyn Fn(&str) -> Result<T, Failure> + Send + Sync>;

pub struct Request<T> {
    message: Outgoing,
    decode: Decode<T>,
}

/// An answer with its ETag, which for a form is the revision of the files.
pub struct Tagged<T> {
    pub value: T,
    pub tag: String,
}

#[derive(Clone, PartialEq)]
pub struct Outgoing {
    method: Method,
    path: String,
    body: Option<String>,
    /// `If-Match` or `If-None-Match`, and its tag.
    condition: Option<(&'static str, String)>,
}

struct Incoming {
    status: u16,
    tag: String,
    body: String,
}

impl<T: DeserializeOwned + 'static> Request<T> {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        let message = Outgoing {
            method,
            path: path.into(),
            body: None,
            condition: None,
        };
        // An answer with no content is `()`.
        Self {
            message,
            decode: Arc::new(|body| parse(if body.is_empty() { "null" } else { body })),
        }
    }
}

impl<T: 'static> Request<T> {
    pub fn body(mut self, body: &impl Serialize) -> Self {
        self.message.body = serde_json::to_string(body).ok();
        self
    }

    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.message.path = with_query(&self.message.path, name, &value.to_string());
        self
    }

    pub fn query_if(self, name: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.query(name, value),
            None => self,
        }
    }

    /// It fails with 412 unless the files are at this revision.
    pub fn at(mut self, revision: &str) -> Self {
        self.message.condition = Some(("if-match", revision.to_owned()));
        self
    }

    pub fn and_then<U>(
        self,
        convert: impl Fn(T) -> Result<U, Failure> + Send + Sync + 'static,
    ) -> Request<U> {
        let decode = self.decode;
        Request {
            message: self.message,
            decode: Arc::new(move |body| convert(decode(body)?)),
        }
    }

    /// What goes over the wire, for telling a repeated request.
    pub fn message(&self) -> &Outgoing {
        &self.message
    }

    /// Dropping the future aborts the request.
    pub async fn send(self) -> Result<T, Failure> {
        Ok(self.send_tagged().await?.value)
    }

    pub async fn send_tagged(self) -> Result<Tagged<T>, Failure> {
        let answer = self.message.send().await?;
        Ok(Tagged {
            value: (self.decode)(&answer.body)?,
            tag: answer.tag,
        })
    }

    /// `None` if the answer still has this tag.
    pub async fn send_unless(mut self, tag: &str) -> Result<Option<Tagged<T>>, Failure> {
        self.message.condition = Some(("if-none-match", tag.to_owned()));
        let answer = self.message.send().await?;
        if answer.status == NOT_MODIFIED {
            return Ok(None);
        }
        Ok(Some(Tagged {
            value: (self.decode)(&answer.body)?,
            tag: answer.tag,
        }))
    }
}

impl<T> Clone for Request<T> {
    fn clone(&self) -> Self {
        Self {
            message: self.message.clone(),
            decode: self.decode.clone(),
        }
    }
}

impl Outgoing {
    async fn send(self) -> Result<Incoming, Failure> {
        let abort = AbortOnDrop::new((self.method == Method::GET).then_some(READ_WITHIN));
        let mut request = RequestBuilder::new(&href(&format!("/api/v1{}", self.path)))
            .method(self.method)
            .abort_signal(
                abort
                    .controller
                    .as_ref()
                    .map(AbortController::signal)
                    .as_ref(),
            );
        if let Some((header, tag)) = self.condition {
            request = request.header(header, &format!("\"{tag}\""));
        }
        if self.body.is_some() {
            request = request.header("content-type", "application/json");
        }
        let response = request
            .body(self.body)
            .map_err(unreachable)?
            .send()
            .await
            .map_err(unreachable)?;
        let body = response.text().await.map_err(unreachable)?;
        if response.status() >= 400 {
            return Err(parse(&body)?);
        }
        // A proxy that compresses turns the tag into a weak one.
        let etag = response.headers().get("etag").unwrap_or_default();
        let tag = etag.trim_start_matches("W/").trim_matches('"').to_owned();
        Ok(Incoming {
            status: response.status(),
            tag,
            body,
        })
    }
}

/// Anything but our JSON comes from a proxy that could not reach the console.
fn parse<T: DeserializeOwned>(body: &str) -> Result<T, Failure> {
    serde_json::from_str(body).map_err(unreachable)
}

pub fn unreachable<E>(_: E) -> Failure {
    Failure::new(0, Code::ConsoleUnreachable)
}

struct AbortOnDrop {
    controller: Option<AbortController>,
    deadline: Option<TimeoutHandle>,
}

impl AbortOnDrop {
    fn new(limit: Option<Duration>) -> Self {
        let controller = AbortController::new().ok();
        let deadline = limit
            .zip(controller.clone())
            .and_then(|(limit, controller)| {
                set_timeout_with_handle(move || controller.abort(), limit).ok()
            });
        Self {
            controller,
            deadline,
        }
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        if let Some(deadline) = self.deadline {
            deadline.clear();
        }
        if let Some(controller) = &self.controller {
            controller.abort();
        }
    }
}
