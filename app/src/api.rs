//! Calls to `/api/v1`.

use gloo_net::http::{Method, RequestBuilder};
use leptos::prelude::*;
use model::Code;
use model::api::{Failure, Saved};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ui::{href, ui};

#[derive(Clone)]
pub struct Request {
    method: Method,
    path: String,
    body: Option<String>,
    revision: Option<String>,
    unless_tag: Option<String>,
}

pub struct Answer {
    pub status: u16,
    pub etag: String,
    pub body: String,
}

pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Request {
    pub fn get(path: &str) -> Self {
        Self { method: Method::GET, path: path.to_owned(), body: None, revision: None, unless_tag: None }
    }

    pub fn post(path: &str, body: &Value) -> Self {
        Self::post_text(path, body.to_string())
    }

    pub fn post_text(path: &str, json: String) -> Self {
        Self { method: Method::POST, body: Some(json), ..Self::get(path) }
    }

    pub fn patch(path: &str, body: &Value) -> Self {
        Self { method: Method::PATCH, ..Self::post(path, body) }
    }

    pub fn put(path: &str, body: &Value) -> Self {
        Self { method: Method::PUT, ..Self::post(path, body) }
    }

    pub fn delete(path: &str) -> Self {
        Self { method: Method::DELETE, ..Self::get(path) }
    }

    /// Holds only while the files are at this revision, or at one that this tab's own saves led to.
    pub fn at(self, revision: String) -> Self {
        let saves = ui().own_saves.read_value();
        let mut latest = &revision;
        while let Some(next) = saves.get(latest) {
            latest = next;
        }
        Self { revision: Some(latest.clone()), ..self }
    }

    pub fn unless(self, etag: String) -> Self {
        Self { unless_tag: Some(etag).filter(|etag| !etag.is_empty()), ..self }
    }

    pub fn dry_run(&self) -> Self {
        let joint = if self.path.contains('?') { '&' } else { '?' };
        Self { path: format!("{}{joint}dry_run=true", self.path), ..self.clone() }
    }

    pub async fn json<T: DeserializeOwned>(self) -> Result<T, Failure> {
        self.send().await?.json()
    }

    /// Sends a write, then shows its effect at once.
    pub async fn write<T: DeserializeOwned>(self) -> Result<T, Failure> {
        self.write_and_poll().await?.json()
    }

    async fn write_and_poll(self) -> Result<Answer, Failure> {
        let from = self.revision.clone();
        let answer = self.send().await;
        if let (Some(from), Ok(Ok(Saved { revision, .. }))) = (from, answer.as_ref().map(Answer::json)) {
            ui().own_saves.update_value(|saves| {
                // Content that returns has its old revision again, which must not lead in a circle.
                saves.insert(from, revision.clone());
                saves.remove(&revision);
            });
        }
        crate::poll::after_change().await;
        answer
    }

    /// Dropping the future aborts the request.
    pub async fn send(self) -> Result<Answer, Failure> {
        let unreachable = |_| Failure::new(0, Code::ConsoleUnreachable);
        let abort = AbortOnDrop(web_sys::AbortController::new().ok());
        let mut request = RequestBuilder::new(&href(&format!("/api/v1{}", self.path))).method(self.method);
        request = request.abort_signal(abort.0.as_ref().map(web_sys::AbortController::signal).as_ref());
        let if_match = self.revision.map(|revision| format!("\"{revision}\""));
        let json = self.body.is_some().then(|| "application/json".to_owned());
        for (name, value) in [("if-match", if_match), ("if-none-match", self.unless_tag), ("content-type", json)] {
            if let Some(value) = value {
                request = request.header(name, &value);
            }
        }
        let response = request.body(self.body).map_err(unreachable)?.send().await.map_err(unreachable)?;
        let (status, etag) = (response.status(), response.headers().get("etag").unwrap_or_default());
        let answer = Answer { status, etag, body: response.text().await.map_err(unreachable)? };
        if status < 400 { Ok(answer) } else { Err(answer.json()?) }
    }
}

impl Answer {
    /// Anything but our JSON comes from a proxy that could not reach the console.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_str(&self.body).map_err(|_| Failure::new(self.status, Code::ConsoleUnreachable))
    }

    pub fn revision(&self) -> String {
        self.etag.trim_start_matches("W/").trim_matches('"').to_owned()
    }
}

struct AbortOnDrop(Option<web_sys::AbortController>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(web_sys::AbortController::abort);
    }
}
